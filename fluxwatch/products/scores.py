"""Whether the ensemble is as far from the observations as it claims to be."""

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Platform
from fluxwatch.core.units import PPB
from fluxwatch.inversion.fit import Fate, Fit
from fluxwatch.products.record import Scores


def fit_scores(fit: Fit) -> dict[str, Scores]:
    """Score each platform's assimilated observations, and the sites that were withheld."""
    seen, used = fit.observations, fit.fate == Fate.ASSIMILATED
    kinds = {
        "satellite": used & seen.on(Platform.SATELLITE),
        "stations": used & seen.on(Platform.STATION),
        "ground_columns": used & seen.on(Platform.GROUND_COLUMN),
        "aircraft": used & seen.on(Platform.AIRCRAFT),
        "compared": fit.fate == Fate.COMPARED,
        "withheld": (fit.fate == Fate.WITHHELD) & ~seen.on(Platform.AIRCRAFT),
    }
    innovation, spread = seen.value - fit.forecast[:, 0], fit.forecast[:, 1]
    expected, residual = np.hypot(spread, fit.error), seen.value - fit.posterior[:, 0]
    return {
        kind: Scores(
            count=int(which.sum()),
            bias=innovation[which].mean() / PPB,
            error=_rms(innovation[which]) / PPB,
            expected_error=_rms(expected[which]) / PPB,
            spread=_rms(spread[which]) / PPB,
            posterior_error=_rms(residual[which]) / PPB,
            chi_square=_rms((innovation / expected)[which]) ** 2,
        )
        for kind, which in kinds.items()
        if which.any()
    }


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
