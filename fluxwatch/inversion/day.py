"""What comes before a day's windows, in every kind of run."""

from collections.abc import Mapping

from fluxwatch.core.arrays import Floats
from fluxwatch.core.windows import Window
from fluxwatch.inversion.ensemble import Ensemble, Prior
from fluxwatch.inversion.forecast import BuiltInForecast


def priors_of(forecast: BuiltInForecast) -> dict[str, Prior]:
    """Return the prior of each gas that a forecast carries."""
    groups = {gas: drivers.sources.groups for gas, drivers in forecast.drivers.items()}
    return {
        gas: Prior(forecast.settings, forecast.mesh, gas, groups.get(gas, ()))
        for gas in forecast.settings.carried
    }


def first_ensemble(
    forecast: BuiltInForecast, day: Window, fields: Mapping[str, Floats], repeats: int
) -> Ensemble:
    """Start from each gas's ``fields``, and fill the air with the region's own plumes.

    That is done by repeating the day's weather. Otherwise the first analysis would put their
    absence down to the background.
    """
    ensemble = {gas: prior.draw(day.start, fields) for gas, prior in priors_of(forecast).items()}
    for _ in range(repeats):
        forecast(ensemble, day, {})
    return ensemble


def next_ensemble(ensemble: Ensemble, priors: Mapping[str, Prior], day: Window) -> Ensemble:
    """Begin a day from the end of the one before, which is emptied to free its memory."""
    return {gas: prior.next_day(ensemble.pop(gas), day.start) for gas, prior in priors.items()}
