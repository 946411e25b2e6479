"""One window of the cycle: forecast, then analyse. Every kind of run comes through here."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from fluxwatch.core.arrays import Bools, Floats, Ints
from fluxwatch.core.grid import cartesian
from fluxwatch.core.observations import Observations
from fluxwatch.core.windows import Window
from fluxwatch.inversion.ensemble import Prior, State
from fluxwatch.inversion.filter import Localisation, Places, assimilate, outliers, update
from fluxwatch.inversion.forecast import Forecast, Samples
from fluxwatch.inversion.screening import is_lost, settle_background, total_errors
from fluxwatch.transport.upwind import upwind

_TYPICAL_ALBEDO = 0.2
_FURTHEST_UPWIND = 0.7  # half-widths; sources beneath the observation keep half their weight


class Fate(IntEnum):
    """What became of an observation that reached the filter."""

    ASSIMILATED = 0
    WITHHELD = 1
    OUTLIER = 2


@dataclass(frozen=True)
class Fit:
    """Observations beside the ensemble's equivalents; all in mol/mol."""

    observations: Observations
    error: Floats  # as used, with the model's own
    forecast: Floats  # [observation, 2], the mean and the standard deviation
    posterior: Floats  # [observation, 2]
    fate: Ints

    @classmethod
    def join(cls, parts: list["Fit"]) -> "Fit":
        """Put several windows end to end."""
        names = "error", "forecast", "posterior", "fate"
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(Observations.join([part.observations for part in parts]), *arrays)


def run_window(
    state: State, window: Window, observations: Observations, forecast: Forecast, prior: Prior
) -> tuple[State, Fit]:
    """Advance the ensemble through a window and correct it. The old state's arrays are reused."""
    seen, sigmas = observations.sorted(), prior.settings.filter.outlier_sigmas
    state = prior.next_window(state, window)
    samples = forecast(state, window, seen)

    centre = 0.0, _TYPICAL_ALBEDO, prior.mesh.grid.centres[1].mean()
    covariates = seen.covariates - seen.covariates[:, :1] * centre
    sensitivity = np.column_stack([samples.sensitivity, covariates])

    def with_terms(equivalents: Floats) -> Floats:
        return np.asarray(equivalents + np.einsum("nt,tm->nm", sensitivity, state.terms))

    before, wanted = with_terms(samples.equivalents), seen.assimilate
    error = total_errors(seen, samples, prior.settings.observations.stations)
    misfit = ((seen.value - before.mean(axis=1)) / np.maximum(samples.sensitivity, 0.1))[wanted]
    settle_background(state.terms[0], misfit, is_lost(seen[wanted], misfit, sigmas * error[wanted]))
    if (wanted & ~seen.is_column).any():
        prior.free_constant_bias(state, window.start)
    far = outliers(with_terms(samples.equivalents), seen.value, error, sigmas)
    fate = np.select([~wanted, far], [Fate.WITHHELD, Fate.OUTLIER], Fate.ASSIMILATED)

    after = _analyse(state, prior, seen, samples, error, sensitivity, fate == Fate.ASSIMILATED)
    return state, Fit(seen, error, _moments(before), _moments(with_terms(after)), fate)


def _analyse(
    state: State,
    prior: Prior,
    seen: Observations,
    samples: Samples,
    error: Floats,
    sensitivity: Floats,
    used: Bools,
) -> Floats:
    """Correct the state in place with those ``used``; return every observation's new equivalent."""
    settings, points = prior.settings.filter, cartesian(seen.lon, seen.lat)
    taper = Localisation(settings.half_width_km * 1e3, settings.vertical_half_width_km * 1e3)
    increments = assimilate(
        samples.equivalents[used],
        seen.value[used],
        error[used],
        Places(points[used], seen.height[used]),
        taper,
        (sensitivity[used], state.terms),
    )
    # An observation tells of the sources upwind of it, so their taper is centred there.
    seconds, furthest = settings.upwind_hours * 3600, _FURTHEST_UPWIND * taper.horizontal
    origins = Places(upwind(points, samples.wind, seconds, furthest)[used], seen.height[used])
    for name, places in prior.places.items():
        values = state.blocks()[name].reshape(-1, len(places.points), settings.members, copy=False)
        centred = replace(increments, places=origins) if name == "log_factors" else increments
        update(values, places, centred, settings.relaxation)
    # Departures from the observed values are small enough for the state's own precision.
    residuals = (samples.equivalents - seen.value[:, None]).astype(np.float32)
    update(residuals[None], Places(points, seen.height), increments, settings.relaxation)
    return np.asarray(residuals + seen.value[:, None])


def _moments(ensemble: Floats) -> Floats:
    return np.column_stack([ensemble.mean(axis=1), ensemble.std(axis=1, ddof=1)])
