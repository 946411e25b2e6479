"""Before an analysis: how far each observation is trusted, and whether the background is lost."""

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.inversion.drivers import Samples
from fluxwatch.inversion.tags import FAMILIES

_MANY_PLACES = 5


def total_errors(seen: Observations, samples: Samples, settings: Settings, gas: str) -> Floats:
    """Add the model's errors. A super-observation already holds the floor of its own."""
    own, stations = settings.carried[gas].amounts, settings.observations.stations
    clean = np.where(seen.is_column, own.column_error, own.station_error)
    model = clean**2 + (stations.model_error_share * samples.signal) ** 2
    # A site's samples share most of that error, so many in one window weigh little more than one.
    _, site, count = np.unique(seen.site, return_inverse=True, return_counts=True)
    model *= 1 + (count[site] - 1) * stations.error_correlation
    model += (stations.value_error_share * seen.value) ** 2
    if gas in FAMILIES and settings.observations.monitors.errors == "elbern":
        model[seen.on(Platform.STATION)] = 0
    model[seen.on(Platform.SATELLITE)] = 0
    for role, one in settings.observations.satellites_of(gas).items():
        shares = one.model_error_share * samples.signal, one.value_error_share * seen.value
        model += (seen.dataset == role) * np.hypot(*shares) ** 2
    return np.asarray(np.sqrt(seen.error**2 + model))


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
