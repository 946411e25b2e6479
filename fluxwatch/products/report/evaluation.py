"""The model beside stations and aircraft. All values are in the gas's usual unit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fluxwatch.core.observations import Platform
from fluxwatch.inversion.fit import Fate
from fluxwatch.products.period import Period
from fluxwatch.products.report import charts, maps

_STAGES = "prior", "forecast", "posterior"
_FEWEST_FOR_CORRELATION = 5


def stations(period: Period) -> dict[str, Any]:
    """Return the stations' places on the maps, and each one's scores."""
    samples = period.samples[period.samples["platform"] != Platform.AIRCRAFT]
    places = samples.drop_duplicates(["lon", "lat"])
    points = maps.place(period.grid, places["lon"].to_numpy(), places["lat"].to_numpy())
    withheld = samples[is_withheld := samples["fate"] == Fate.WITHHELD]
    return {
        "stations": list(
            zip(points.round(1).tolist(), places["fate"] == Fate.WITHHELD, strict=True)
        ),
        "withheld": _by_site(withheld),
        "assimilated": _by_site(samples[~is_withheld]),
        "scatter": charts.scatter(withheld) if len(withheld) else None,
    }


def aircraft(samples: pd.DataFrame) -> dict[str, Any] | None:
    """Return the flights' mean profile and scores, in layers of 1 km above the sea."""
    flown = samples[samples["platform"] == Platform.AIRCRAFT]
    if flown.empty:
        return None
    layers = flown.groupby(np.floor(flown["inlet_altitude"].clip(lower=0) / 1e3).astype(int))
    means = layers[["observed", "posterior"]].mean()
    return {
        "layers": [{"name": f"{km} to {km + 1} km"} | scores_of(one) for km, one in layers][::-1],
        "chart": charts.profile(means),
        "is_independent": bool((flown["fate"] == Fate.WITHHELD).all()),
    }


def _by_site(samples: pd.DataFrame) -> list[dict[str, Any]]:
    # A tower and a spectrometer may share a name, and measure different things.
    return [
        {"name": f"{site}{' (column)' * (platform == Platform.GROUND_COLUMN)}"} | scores_of(one)
        for (site, platform), one in samples.groupby(["site", "platform"])
    ]


def scores_of(samples: pd.DataFrame, stages: Sequence[str] = _STAGES) -> dict[str, Any]:
    """Compare each of some columns with the observed one."""
    observed = samples["observed"].to_numpy(float)
    scores: dict[str, Any] = {"samples": observed.size}
    for stage in stages:
        model = samples[stage].to_numpy(float)
        varies = observed.size >= _FEWEST_FOR_CORRELATION and np.ptp(observed) * np.ptp(model) > 0
        scores[stage] = {
            "bias": np.mean(observed - model),
            "error": np.sqrt(np.mean((observed - model) ** 2)),
            "correlation": np.corrcoef(observed, model)[0, 1] if varies else None,
        }
    return scores
