"""One window of the cycle: forecast, then analyse. Every kind of run comes through here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from fluxwatch.core.arrays import Bools, Floats, Ints
from fluxwatch.core.grid import cartesian
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.windows import Window
from fluxwatch.inversion.ensemble import Prior, State
from fluxwatch.inversion.filter import (
    Increments,
    Localisation,
    Places,
    assimilate,
    outliers,
    update,
)
from fluxwatch.inversion.forecast import Forecast
from fluxwatch.inversion.inflation import Evidence
from fluxwatch.inversion.kernels import Lesson
from fluxwatch.inversion.screening import is_lost, settle_background, total_errors
from fluxwatch.inversion.spread import Inflater, with_inflation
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
    seen, settings = observations.sorted(), prior.settings.filter
    state = with_inflation(prior.next_window(state, window), settings.inflation)
    samples = forecast(state, window, seen)

    centre = 0.0, _TYPICAL_ALBEDO, prior.mesh.grid.centres[1].mean()
    covariates = seen.covariates - seen.covariates[:, :1] * centre
    sensitivity = np.column_stack([samples.sensitivity, covariates])

    def with_terms(equivalents: Floats) -> Floats:
        return np.asarray(equivalents + np.einsum("nt,tm->nm", sensitivity, state.terms))

    wanted, sigmas = seen.assimilate, settings.outlier_sigmas
    inflater = Inflater(state, settings.inflation, prior.mesh) if settings.inflation else None
    # With nothing to analyse the factors only fade, for inflating would be unopposed.
    stage = settings.inflation.stage if settings.inflation and wanted.any() else None
    if inflater and stage == "prior":
        inflater.inflate(seen, samples.equivalents)

    before = with_terms(samples.equivalents)
    error = total_errors(seen, samples, prior.settings.observations.stations)
    misfit = ((seen.value - before.mean(axis=1)) / np.maximum(samples.sensitivity, 0.1))[wanted]
    settle_background(state.terms[0], misfit, is_lost(seen[wanted], misfit, sigmas * error[wanted]))
    if (wanted & ~seen.on(Platform.SATELLITE)).any():
        prior.free_constant_bias(state, window.start)
    settled = with_terms(samples.equivalents)
    far = outliers(settled, seen.value, error, sigmas)
    fate = np.select([~wanted, far], [Fate.WITHHELD, Fate.OUTLIER], Fate.ASSIMILATED)

    used = fate == Fate.ASSIMILATED
    analysis, value = _Analysis(state, prior, seen, samples.wind, used), seen.value[used]
    offsets = sensitivity[used], state.terms
    increments = analysis.increments(samples.equivalents, error[used], offsets)
    lessons = {}
    if inflater and stage == "prior":
        lessons = inflater.lessons(Evidence.before(settled[used], value, error[used]))
    analysis.update_state(increments, lessons)
    after = analysis.updated(samples.equivalents, increments)
    if inflater and stage == "posterior":
        factor = inflater.inflate(seen, after)[used]
        evidence = Evidence.after(with_terms(after)[used], value, error[used], factor)
        # Observations of no weight change nothing, and still show what each one correlates with.
        no_change = analysis.increments(after, np.full(value.size, 1e9))
        analysis.update_state(no_change, inflater.lessons(evidence), only_learn=True)
    return state, Fit(seen, error, _moments(before), _moments(with_terms(after)), fate)


class _Analysis:
    """The filter's two passes over a state, with the observations that are ``used``."""

    def __init__(
        self, state: State, prior: Prior, seen: Observations, wind: Floats, used: Bools
    ) -> None:
        settings, points = prior.settings.filter, cartesian(seen.lon, seen.lat)
        self._state, self._prior, self._seen, self._used = state, prior, seen, used
        self._relaxation, self._places = settings.relaxation, Places(points, seen.height)
        self._taper = Localisation(
            settings.half_width_km * 1e3, settings.vertical_half_width_km * 1e3
        )
        # An observation tells of the sources upwind of it, so their taper is centred there.
        seconds, furthest = settings.upwind_hours * 3600, _FURTHEST_UPWIND * self._taper.horizontal
        self._origins = Places(upwind(points, wind, seconds, furthest)[used], seen.height[used])

    def increments(
        self, equivalents: Floats, error: Floats, offsets: tuple[Floats, Floats] | None = None
    ) -> Increments:
        """Run the first pass, which also corrects the terms in ``offsets``."""
        seen, used = self._seen, self._used
        places = Places(self._places.points[used], seen.height[used])
        return assimilate(equivalents[used], seen.value[used], error, places, self._taper, offsets)

    def update_state(
        self, increments: Increments, lessons: Mapping[str, Lesson], *, only_learn: bool = False
    ) -> None:
        """Correct each local block in place."""
        for name, places in self._prior.places.items():
            block = self._state.blocks()[name]
            values = block.reshape(-1, len(places.points), block.shape[-1], copy=False)
            centred = (
                replace(increments, places=self._origins) if name == "log_factors" else increments
            )
            taught = len(lessons[name].factors) if name in lessons else 0
            if taught:
                update(values[:taught], places, centred, self._relaxation, lessons[name])
            if taught < len(values) and not only_learn:
                update(values[taught:], places, centred, self._relaxation)

    def updated(self, equivalents: Floats, increments: Increments) -> Floats:
        """Return every observation's new equivalent."""
        # Departures from the observed values are small enough for the state's own precision.
        residuals = (equivalents - self._seen.value[:, None]).astype(np.float32)
        update(residuals[None], self._places, increments, self._relaxation)
        return np.asarray(residuals + self._seen.value[:, None])


def _moments(ensemble: Floats) -> Floats:
    return np.column_stack([ensemble.mean(axis=1), ensemble.std(axis=1, ddof=1)])
