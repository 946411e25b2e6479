"""One window of the cycle: forecast, then analyse. Every kind of run comes through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from fluxwatch.config import FilterSettings
from fluxwatch.config.gas import AirSettings
from fluxwatch.config.science import SpinUpSettings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import cartesian
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.drivers import Forecast, Samples
from fluxwatch.inversion.ensemble import Ensemble, Prior, State
from fluxwatch.inversion.filter import (
    Increments,
    Localisation,
    Places,
    assimilate,
    outliers,
    update,
)
from fluxwatch.inversion.fit import Fate, Fit
from fluxwatch.inversion.inflation import Evidence
from fluxwatch.inversion.kernels import Lesson
from fluxwatch.inversion.screening import is_lost, settle_background, total_errors
from fluxwatch.inversion.spread import Inflater, with_inflation
from fluxwatch.inversion.tags import FAMILIES, reconcile
from fluxwatch.inversion.variational import correct_air
from fluxwatch.transport.upwind import upwind

_TYPICAL_ALBEDO = 0.2
_FURTHEST_UPWIND = 0.7  # half-widths; sources beneath the observation keep half their weight
# What a forecast changes; and the gases whose background is too small to hide a misfit.
_AIR = "concentration", "tags", "family", "family_tags", "hours", "pathways", "failures"
_SHORT_LIVED = "nox", "nmvoc"


def run_window(
    ensemble: Ensemble,
    window: Window,
    observations: Mapping[str, Observations],
    forecast: Forecast,
    priors: Mapping[str, Prior],
) -> tuple[Ensemble, dict[str, Fit]]:
    """Advance the ensemble through a window and correct it. The old states' arrays are reused."""
    settings = next(iter(priors.values())).settings
    own, seen = settings.filter, {n: observations.get(n, Observations.none()) for n in ensemble}
    estimating = Window.of_day(settings.first_estimate, own.origin_hour).start
    spin_up = own.spin_up if window.start < estimating else None
    if spin_up and window.duration > 3600 * spin_up.hours:
        return _in_parts(ensemble, window.split(spin_up.hours), seen, forecast, priors)

    seen = {name: one.sorted() for name, one in seen.items()}
    ensemble = {
        name: with_inflation(
            priors[name].next_window(state, window), own.inflation if priors[name].groups else None
        )
        for name, state in ensemble.items()
    }
    first_air = {n: _air_of(state) for n, state in ensemble.items() if own.rerun and not spin_up}
    samples = forecast(ensemble, window, seen)
    gases = {
        name: _Gas(state, priors[name], seen[name], samples[name], window, bool(spin_up))
        for name, state in ensemble.items()
    }
    estimated = [gas for gas in gases.values() if gas.prior.groups]
    if spin_up:
        for gas in gases.values():
            gas.correct_air(spin_up)
    else:
        for together in [estimated] if own.across_species else [[gas] for gas in estimated]:
            _analyse(together)
    if first_air:
        for name, state in ensemble.items():
            for block, values in first_air.pop(name).items():
                state.blocks()[block][:] = values
        for name, again in forecast(ensemble, window, seen).items():
            gases[name].equivalents = again.equivalents
    return ensemble, {name: gas.finish() for name, gas in gases.items()}


def _in_parts(
    ensemble: Ensemble,
    windows: Sequence[Window],
    observations: Mapping[str, Observations],
    forecast: Forecast,
    priors: Mapping[str, Prior],
) -> tuple[Ensemble, dict[str, Fit]]:
    parts = []
    for window in windows:
        seen = {name: one[window.contains(one.time)] for name, one in observations.items()}
        ensemble, fits = run_window(ensemble, window, seen, forecast, priors)
        parts.append(fits)
    return ensemble, {name: Fit.join([fits[name] for fits in parts]) for name in ensemble}


def _air_of(state: State) -> dict[str, Floats]:
    return {name: block.copy() for name, block in state.blocks().items() if name in _AIR}


class _Gas:
    """One gas in an analysis. Making it inflates the state and screens the observations."""

    def __init__(
        self,
        state: State,
        prior: Prior,
        seen: Observations,
        samples: Samples,
        window: Window,
        spins_up: bool,
    ) -> None:
        self.state, self.prior, self.seen, self.samples = state, prior, seen, samples
        centre = np.array([0.0, _TYPICAL_ALBEDO, prior.mesh.grid.centres[1].mean()])
        covariates = seen.covariates - seen.covariates[:, :1] * centre
        self.sensitivity = np.column_stack([samples.sensitivity, covariates])
        self.equivalents = samples.equivalents

        wanted = seen.assimilate & bool(prior.groups)
        if spins_up:  # it corrects the air at the window's end, and so takes the last hour alone
            wanted = seen.assimilate & ~seen.logarithmic & (seen.time >= window.end - HOUR)
        inflation = prior.settings.filter.inflation if prior.groups and not spins_up else None
        self.inflater = Inflater(state, inflation, prior.mesh) if inflation else None
        # With nothing to analyse the factors only fade, for inflating would be unopposed.
        self.stage = inflation.stage if inflation and wanted.any() else None
        if self.inflater and self.stage == "prior":
            self.inflater.inflate(seen, self.equivalents)

        self._before, amounts = _moments(self.with_terms()), prior.gas.amounts
        sigmas = prior.settings.filter.outlier_sigmas
        self.error = total_errors(seen, samples, prior.settings, prior.name)
        misfit = ((seen.value - self._before[:, 0]) / np.maximum(samples.sensitivity, 0.1))[wanted]
        lost = is_lost(seen[wanted], misfit, sigmas * self.error[wanted])
        if prior.name not in _SHORT_LIVED:
            settle_background(state.terms[0], misfit, lost, amounts.station_error)
        if (wanted & ~seen.on(Platform.SATELLITE)).any():
            prior.free_constant_bias(state, window.start)
        far = outliers(self.with_terms(), seen.value, self.error, sigmas)
        self.fate = np.select(
            [~seen.assimilate, ~wanted, far & (not spins_up)],
            [Fate.WITHHELD, Fate.COMPARED, Fate.OUTLIER],
            Fate.ASSIMILATED,
        )

    def with_terms(self) -> Floats:
        """Return the equivalents as they now are, with the terms that belong to no place."""
        terms = np.einsum("nt,tm->nm", self.sensitivity, self.state.terms)
        return np.asarray(self.equivalents + terms)

    def correct_air(self, settings: SpinUpSettings) -> None:
        """Move every member by the 3D-Var increment of their mean, and leave the sources alone."""
        used, air = self.fate == Fate.ASSIMILATED, self.state.concentration
        spread = settings.error * np.abs(air.mean(axis=-1, dtype=np.float64))
        lengths = 1e3 * settings.correlation_km[0], 1e3 * settings.correlation_km[1]
        misfit = self.seen.value - self.with_terms().mean(axis=1)
        increment, effect = correct_air(
            self.prior.mesh, spread, lengths, self.seen, misfit, np.where(used, self.error, np.inf)
        )
        air += increment[..., None]
        self.equivalents = self.equivalents + (effect * used)[:, None]

    def finish(self) -> Fit:
        """Bring the tags up to date, and say how the observations fit."""
        if self.prior.name not in FAMILIES:
            state = self.state
            reconcile(state.tags, state.concentration, self.prior.gas.amounts.column_error)
        after = _moments(self.with_terms())
        return Fit(self.seen, self.error, self.samples.prior, self._before, after, self.fate)


def _analyse(gases: Sequence[_Gas]) -> None:
    """Correct some gases with the observations of all of them."""

    def used(values: Callable[[_Gas], Floats]) -> Floats:
        return np.concatenate([values(gas)[gas.fate == Fate.ASSIMILATED] for gas in gases])

    seen = Observations.join([gas.seen[gas.fate == Fate.ASSIMILATED] for gas in gases])
    settings = gases[0].prior.settings.filter
    settings = _own(settings, gases[0].prior.gas) if len(gases) == 1 else settings
    analysis = _Analysis(settings, seen, used(lambda gas: gas.samples.wind))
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


def _own(settings: FilterSettings, gas: AirSettings) -> FilterSettings:
    keys = {"half_width_km", "upwind_hours", "relaxation"}
    return settings.model_copy(update=gas.model_dump(include=keys, exclude_none=True))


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
