"""Before an analysis: how far each observation is trusted, and whether the background is lost."""

import numpy as np

from fluxwatch.config import StationSettings
from fluxwatch.config.gas import Amounts
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.inversion.forecast import Samples

_MANY_PLACES = 5


def total_errors(
    observations: Observations, samples: Samples, settings: StationSettings, gas: Amounts
) -> Floats:
    """Add the model's error to all but satellites, whose super-observations already hold theirs."""
    clean = np.where(observations.is_column, gas.column_error, gas.station_error)
    model = clean**2 + (settings.model_error_share * samples.signal) ** 2
    # A site's samples share most of that error, so many in one window weigh little more than one.
    _, site, count = np.unique(observations.site, return_inverse=True, return_counts=True)
    model *= 1 + (count[site] - 1) * settings.error_correlation
    model += (settings.value_error_share * observations.value) ** 2
    return np.sqrt(
        observations.error**2 + np.where(observations.on(Platform.SATELLITE), 0.0, model)
    )


def is_lost(observations: Observations, misfit: Floats, tolerance: Floats) -> bool:
    """Say whether most places are too far off to pass the gate: no single source does that."""
    places = np.unique(np.column_stack([observations.lon, observations.lat]), axis=0)
    return len(places) >= _MANY_PLACES and bool(abs(np.median(misfit / tolerance)) > 1)


def settle_background(background: Floats, misfit: Floats, lost: bool, rough: float) -> None:
    """Move a very uncertain, or ``lost``, background onto the median misfit, in place.

    After a cold start or a long gap its error dwarfs all others, and the filter would pass part of
    it on to the emissions through chance correlations, or else gate every observation for good.
    ``rough`` is how well a window's median misfit alone gives it.
    """
    mean, spread = background.mean(), background.std(ddof=1)
    if misfit.size and spread > 0 and (lost or spread > 1.2 * rough):
        background[:] = mean + np.median(misfit) + (background - mean) * rough / spread
