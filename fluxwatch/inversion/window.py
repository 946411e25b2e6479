"""One window of the cycle: forecast, then analyse. Every kind of run comes through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from scipy.linalg import block_diag

from fluxwatch.config import FilterSettings
from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.grid import cartesian
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.windows import Window
from fluxwatch.inversion.ensemble import Ensemble, Prior, State
from fluxwatch.inversion.filter import (
    Increments,
    Localisation,
    Places,
    assimilate,
    outliers,
    update,
)
from fluxwatch.inversion.forecast import Forecast, Samples
from fluxwatch.inversion.inflation import Evidence
from fluxwatch.inversion.kernels import Lesson
from fluxwatch.inversion.screening import is_lost, settle_background, total_errors
from fluxwatch.inversion.spread import Inflater, with_inflation
from fluxwatch.inversion.tags import reconcile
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
    prior: Floats  # had nothing ever been observed
    forecast: Floats  # [observation, 2], the mean and the standard deviation
    posterior: Floats  # [observation, 2]
    fate: Ints

    @classmethod
    def join(cls, parts: list["Fit"]) -> "Fit":
        """Put several windows end to end."""
        names = "error", "prior", "forecast", "posterior", "fate"
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(Observations.join([part.observations for part in parts]), *arrays)


def run_window(
    ensemble: Ensemble,
    window: Window,
    observations: Mapping[str, Observations],
    forecast: Forecast,
    priors: Mapping[str, Prior],
) -> tuple[Ensemble, dict[str, Fit]]:
    """Advance the ensemble through a window and correct it. The old states' arrays are reused."""
    settings = next(iter(priors.values())).settings.filter
    seen = {name: observations.get(name, Observations.none()).sorted() for name in ensemble}
    ensemble = {
        name: with_inflation(priors[name].next_window(state, window), settings.inflation)
        for name, state in ensemble.items()
    }
    samples = forecast(ensemble, window, seen)
    gases = {n: _Gas(ensemble[n], priors[n], seen[n], samples[n], window) for n in ensemble}
    for names in [list(gases)] if settings.across_species else [[name] for name in gases]:
        _analyse([gases[name] for name in names])
    return ensemble, {name: gas.finish() for name, gas in gases.items()}


class _Gas:
    """One gas in an analysis. Making it inflates the state and screens the observations."""

    def __init__(
        self, state: State, prior: Prior, seen: Observations, samples: Samples, window: Window
    ) -> None:
        self.state, self.prior, self.seen, self.samples = state, prior, seen, samples
        centre = 0.0, _TYPICAL_ALBEDO, prior.mesh.grid.centres[1].mean()
        covariates = seen.covariates - seen.covariates[:, :1] * centre
        self.sensitivity = np.column_stack([samples.sensitivity, covariates])
        self.equivalents = samples.equivalents

        inflation, wanted = prior.settings.filter.inflation, seen.assimilate
        self.inflater = Inflater(state, inflation, prior.mesh) if inflation else None
        # With nothing to analyse the factors only fade, for inflating would be unopposed.
        self.stage = inflation.stage if inflation and wanted.any() else None
        if self.inflater and self.stage == "prior":
            self.inflater.inflate(seen, self.equivalents)

        self._before, amounts = _moments(self.with_terms()), prior.gas.amounts
        sigmas = prior.settings.filter.outlier_sigmas
        self.error = total_errors(seen, samples, prior.settings.observations.stations, amounts)
        misfit = ((seen.value - self._before[:, 0]) / np.maximum(samples.sensitivity, 0.1))[wanted]
        lost = is_lost(seen[wanted], misfit, sigmas * self.error[wanted])
        settle_background(state.terms[0], misfit, lost, amounts.station_error)
        if (wanted & ~seen.on(Platform.SATELLITE)).any():
            prior.free_constant_bias(state, window.start)
        far = outliers(self.with_terms(), seen.value, self.error, sigmas)
        self.fate = np.select([~wanted, far], [Fate.WITHHELD, Fate.OUTLIER], Fate.ASSIMILATED)

    def with_terms(self) -> Floats:
        """Return the equivalents as they now are, with the terms that belong to no place."""
        terms = np.einsum("nt,tm->nm", self.sensitivity, self.state.terms)
        return np.asarray(self.equivalents + terms)

    def finish(self) -> Fit:
        """Bring the tags up to date, and say how the observations fit."""
        reconcile(self.state.tags, self.state.concentration, self.prior.gas.amounts.column_error)
        after = _moments(self.with_terms())
        return Fit(self.seen, self.error, self.samples.prior, self._before, after, self.fate)


def _analyse(gases: Sequence[_Gas]) -> None:
    """Correct some gases with the observations of all of them."""

    def used(values: Callable[[_Gas], Floats]) -> Floats:
        return np.concatenate([values(gas)[gas.fate == Fate.ASSIMILATED] for gas in gases])

    seen = Observations.join([gas.seen[gas.fate == Fate.ASSIMILATED] for gas in gases])
    analysis = _Analysis(gases[0].prior.settings.filter, seen, used(lambda gas: gas.samples.wind))
    error, terms = used(lambda gas: gas.error), np.concatenate([gas.state.terms for gas in gases])
    sensitivity = block_diag(*(gas.sensitivity[gas.fate == Fate.ASSIMILATED] for gas in gases))
    evidence = Evidence.before(used(_Gas.with_terms), seen.value, error)
    increments = analysis.increments(used(lambda gas: gas.equivalents), error, (sensitivity, terms))
    for gas, own_terms in zip(gases, np.split(terms, len(gases)), strict=True):
        gas.state.terms[:] = own_terms
        lessons = gas.inflater.lessons(evidence) if gas.inflater and gas.stage == "prior" else {}
        analysis.update_state(gas.state, gas.prior, increments, lessons)
        gas.equivalents = analysis.updated(gas.seen, gas.equivalents, increments)

    if late := [(g, g.inflater) for g in gases if g.inflater and g.stage == "posterior"]:
        factors = {gas: inflater.inflate(gas.seen, gas.equivalents) for gas, inflater in late}
        factor = used(lambda gas: factors.get(gas, np.ones(len(gas.seen))))
        evidence = Evidence.after(used(_Gas.with_terms), seen.value, error, factor)
        # Observations of no weight change nothing, and still show what each one correlates with.
        no_change = analysis.increments(used(lambda gas: gas.equivalents), np.full(error.size, 1e9))
        for gas, inflater in late:
            lessons = inflater.lessons(evidence)
            analysis.update_state(gas.state, gas.prior, no_change, lessons, only_learn=True)


class _Analysis:
    """The filter's two passes with some observations."""

    def __init__(self, settings: FilterSettings, seen: Observations, wind: Floats) -> None:
        self._value, self._relaxation, self._places = seen.value, settings.relaxation, _places(seen)
        self._taper = Localisation(
            settings.half_width_km * 1e3, settings.vertical_half_width_km * 1e3
        )
        # An observation tells of the sources upwind of it, so their taper is centred there.
        seconds, furthest = settings.upwind_hours * 3600, _FURTHEST_UPWIND * self._taper.horizontal
        self._origins = Places(upwind(self._places.points, wind, seconds, furthest), seen.height)

    def increments(
        self, equivalents: Floats, error: Floats, offsets: tuple[Floats, Floats] | None = None
    ) -> Increments:
        """Run the first pass, which also corrects the terms in ``offsets``."""
        return assimilate(equivalents, self._value, error, self._places, self._taper, offsets)

    def update_state(
        self,
        state: State,
        prior: Prior,
        increments: Increments,
        lessons: Mapping[str, Lesson],
        *,
        only_learn: bool = False,
    ) -> None:
        """Correct each local block in place."""
        for name, places in prior.places.items():
            block = state.blocks()[name]
            values = block.reshape(-1, len(places.points), block.shape[-1], copy=False)
            centred = (
                replace(increments, places=self._origins) if name == "log_factors" else increments
            )
            taught = len(lessons[name].factors) if name in lessons else 0
            if taught:
                update(values[:taught], places, centred, self._relaxation, lessons[name])
            if taught < len(values) and not only_learn:
                update(values[taught:], places, centred, self._relaxation)

    def updated(self, seen: Observations, equivalents: Floats, increments: Increments) -> Floats:
        """Return the new equivalents of any observations."""
        # Departures from the observed values are small enough for the state's own precision.
        residuals = (equivalents - seen.value[:, None]).astype(np.float32)
        update(residuals[None], _places(seen), increments, self._relaxation)
        return np.asarray(residuals + seen.value[:, None])


def _places(seen: Observations) -> Places:
    return Places(cartesian(seen.lon, seen.lat), seen.height)


def _moments(ensemble: Floats) -> Floats:
    return np.column_stack([ensemble.mean(axis=1), ensemble.std(axis=1, ddof=1)])
