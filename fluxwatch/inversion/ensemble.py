"""The state of the ensemble, and how its uncertainty regrows between analyses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fluxwatch.config import GasSettings, Settings
from fluxwatch.config.biogenic import BiogenicSettings
from fluxwatch.config.gas import AirSettings
from fluxwatch.config.species import BiosphereSettings
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.grid import cartesian
from fluxwatch.core.noise import generator, smooth_noise, standardise, vertical_root
from fluxwatch.core.observations import COVARIATES
from fluxwatch.core.sources import BIOGENIC, EXCHANGES
from fluxwatch.core.units import DAY, OBSERVED, PPB
from fluxwatch.core.windows import Window
from fluxwatch.inversion.filter import Places
from fluxwatch.inversion.tags import FAMILIES, HAS_INFLOW, SCENARIOS
from fluxwatch.transport.chemistry.pathways import PATHWAYS, SPANS
from fluxwatch.transport.inflow import rim
from fluxwatch.transport.mesh import Mesh

#: The terms that belong to no place: the inflow's shared error, then the satellite's biases.
TERMS = ("background", *COVARIATES)

_CONSTANT = TERMS.index("constant")
_UNLISTED_ERROR = 1.0  # of the logarithm; large, since such sources may be many times the floor
_EDGE_LENGTH, _EDGE_MEMORY = 500e3, 2 * DAY  # m, s: the size and life of a weather system
_BIAS_MEMORY = 365 * DAY  # s; a retrieval's biases change with the seasons and its versions
_OZONE_HOURS = 24 + 7  # that the eight-hour means which end in a day reach over


@dataclass(frozen=True)
class State:
    """One gas's ensemble, as named blocks whose last axis is the member.

    A member's mole fraction is the reference, plus its ``concentration``, plus its background
    term. Being uniform, that term needs no transport.
    """

    concentration: Floats  # [level, y, x, member], mol mol-1
    log_factors: Floats  # [age, group, y, x, member]; age 0 is the current day
    free_log_factors: Floats  # the same had nothing been observed: the prior to compare with
    edge_offsets: Floats  # [edge cell, member], mol mol-1
    terms: Floats  # [term, member], float64, mol mol-1 per unit of its covariate
    tags: Floats  # [level, y, x, tag], mol mol-1: the lanes of ``TAGS`` or ``SCENARIOS``
    #: The rest of a gas's ``FAMILIES``. They are in ppb, since squares of less would be denormal.
    family: Floats | None = None  # [species, level, y, x, member]
    family_tags: Floats | None = None  # [species, level, y, x, tag]
    #: Ozone's record, as ``Reactor`` has it: of the last hours, and of the current day.
    hours: Floats | None = None  # [hour, y, x, tag]
    pathways: Floats | None = None  # [span, pathway, y, x, tag]
    failures: Floats | None = None  # [y, x]
    #: With adaptive inflation, its factors and their standard deviations in place of the members.
    air_inflation: Floats | None = None  # [level, y, x, 2]
    source_inflation: Floats | None = None  # [group, y, x, 2]

    def blocks(self) -> dict[str, Floats]:
        """Return every block by name."""
        return {name: block for name, block in vars(self).items() if block is not None}


#: Each gas's state, by name. A member has the same weather in all of them.
Ensemble = dict[str, State]


@dataclass(frozen=True)
class Prior:
    """What is assumed of one gas's errors before, and between, observations."""

    settings: Settings
    mesh: Mesh
    name: str  # the gas's
    groups: tuple[str, ...]  # as ``Sources.groups``; ozone has none

    @property
    def gas(self) -> AirSettings:
        """The gas's own settings."""
        return self.settings.carried[self.name]

    @cached_property
    def places(self) -> dict[str, Places]:
        """Where the blocks lie that observations update locally."""
        lon, lat = self.mesh.grid.centres
        cells = cartesian(lon, lat).reshape(-1, 3)
        others = len(FAMILIES.get(self.name, [""])) - 1
        family = {"family": Places(cells, np.tile(self.mesh.heights, others)[:, None])}
        return {
            "concentration": Places(cells, self.mesh.heights[:, None]),
            **(family if others else {}),
            "log_factors": Places(cells, 0.0),
            "edge_offsets": Places(cartesian(rim(lon), rim(lat))),
        }

    def draw(self, time: np.datetime64, fields: Mapping[str, Floats]) -> State:
        """Start an ensemble on its first day.

        ``fields`` holds departures ``[level, y, x]`` by gas, or by the names in its ``FAMILIES``.
        """
        members, (own, *others) = self.settings.filter.members, FAMILIES.get(self.name, [self.name])
        concentration = fields[own]
        logs = self._factor_noise(time, "first factors")[None]
        edges = self._edge_noise(time, "first edges")
        # The first air has the same errors as the air that is about to follow it.
        field = (concentration[..., None] + edges + np.zeros(members)).astype(np.float32)
        if self.gas.air_error:
            field += air_noise(self.settings, self.name, self.mesh, time)
        offsets = np.ascontiguousarray(rim(edges.transpose(2, 0, 1)).T)
        terms = self._term_noise(time, "first terms", False)
        is_whole = np.ones(len(SCENARIOS)) if self.name in FAMILIES else HAS_INFLOW
        tags = (concentration[..., None] * is_whole).astype(np.float32)
        state = State(field, logs, logs.copy(), offsets, terms, tags)
        if not self.groups:
            shape = *self.mesh.grid.shape, len(SCENARIOS)
            state = replace(
                state,
                hours=np.zeros((_OZONE_HOURS, *shape), np.float32),
                pathways=np.zeros((len(SPANS), len(PATHWAYS) + 1, *shape), np.float32),
                failures=np.zeros(shape[:2], np.float32),
            )
        if not others:
            return state
        family = (np.stack([fields[name] for name in others]) / PPB).astype(np.float32)[..., None]
        return replace(
            state, family=family.repeat(members, -1), family_tags=family.repeat(len(SCENARIOS), -1)
        )

    def next_day(self, state: State, time: np.datetime64) -> State:
        """Begin a day's factors from the last day's, and drop the day that leaves the lag."""
        days = np.array([self._errors_of(group).reversion_days for group in self.groups])
        kept = np.exp(-1 / days)[:, None, None, None].astype(np.float32)
        noise, lag = self._factor_noise(time, "factors"), self.settings.filter.lag_days
        logs, free = (
            np.concatenate([_revert(ages[:1], kept, noise), ages[:lag]])
            for ages in (state.log_factors, state.free_log_factors)
        )
        if self.settings.filter.redraw:
            free[0] = noise
            logs[0] = logs[0].mean(axis=-1, keepdims=True) + noise
            for block in (state.concentration, state.family):
                if block is not None:
                    block[:] = block.mean(axis=-1, keepdims=True)
        return replace(state, log_factors=logs, free_log_factors=free)

    def next_window(self, state: State, window: Window) -> State:
        """Let the inflow's errors and the biases drift over a window."""
        air = self.gas.amounts
        edges = rim(self._edge_noise(window.start, "edges").transpose(2, 0, 1)).T
        edges = _revert(state.edge_offsets, np.exp(-window.duration / _EDGE_MEMORY), edges)
        rates = np.full((len(TERMS), 1), 1 / _BIAS_MEMORY)
        # This rate makes the variance grow by the square of the drift each day.
        rates[0] = (air.background_drift / max(air.background_error, 1e-18)) ** 2 / (2 * DAY)
        noise = self._term_noise(window.start, "terms", state.terms[_CONSTANT].any())
        terms = _revert(state.terms, np.exp(-window.duration * rates), noise)
        return replace(state, edge_offsets=edges, terms=terms)

    def free_constant_bias(self, state: State, time: np.datetime64) -> None:
        """Give the satellite's constant bias its spread, in place, unless it has one.

        It is held at zero until there is a station, being otherwise the same as the background.
        """
        if not state.terms[_CONSTANT].any():
            state.terms[_CONSTANT] = self._term_noise(time, "constant bias", True)[_CONSTANT]

    def _field(self, time: np.datetime64, purpose: str, length: float) -> Floats:
        grid, (dy, dx) = self.mesh.grid, self.mesh.grid.spacing
        rng = _generator(self.settings, self.name, time, purpose)
        return smooth_noise(
            rng, grid.shape, (length / dy, length / dx), self.settings.filter.members
        )

    def _errors_of(self, group: str) -> GasSettings | BiosphereSettings | BiogenicSettings:
        co2 = self.settings.species.co2
        if co2 and self.gas is co2 and group in EXCHANGES:
            return co2.biosphere
        if self.name in FAMILIES and group == BIOGENIC:
            return self.settings.chemistry.biogenic
        return self.settings.species.gases[self.name]

    def _factor_noise(self, time: np.datetime64, purpose: str) -> Floats:
        if not self.groups:
            return np.empty((0, *self.mesh.grid.shape, self.settings.filter.members), np.float32)
        length, fields = self.settings.species.gases[self.name].broad_km * 1e3, []
        shared = self._field(time, f"{purpose} broad", length)
        for number, group in enumerate(self.groups):
            errors = self._errors_of(group)
            local = self._field(time, f"{purpose} {number}", errors.correlation_km * 1e3)
            # What makes an inventory wrong as a whole has no bearing on the land or the sea.
            own = f"{purpose} broad {group}"
            broad = shared if errors is self.gas else self._field(time, own, length)
            fields.append(errors.prior_error * local + errors.broad_error * broad)
        return np.stack([*fields[:-1], _UNLISTED_ERROR * local])

    def _edge_noise(self, time: np.datetime64, purpose: str) -> Floats:
        error = self.gas.amounts.edge_error
        return error * self._field(time, purpose, _EDGE_LENGTH)

    def _term_noise(self, time: np.datetime64, purpose: str, with_constant: bool) -> Floats:
        biases = 0.0, 0.0, 0.0
        if satellites := self.settings.observations.satellites_of(self.name):
            bias = next(iter(satellites.values())).amounts
            biases = bias.constant_bias * with_constant, bias.albedo_bias, bias.latitude_bias
        errors = np.array([self.gas.amounts.background_error, *biases])
        rng = _generator(self.settings, self.name, time, purpose)
        noise = standardise(rng.standard_normal((len(TERMS), self.settings.filter.members)))
        return np.asarray(errors[:, None] * noise)


def edge_errors(
    settings: Settings, gas: str, mesh: Mesh, state: State, day: np.datetime64, corrected: Bools
) -> Floats:
    """Return ``[level, edge cell, lane]``: the members' offsets, and their mean in some tags."""
    mean = state.edge_offsets.mean(axis=-1, keepdims=True)
    lanes = np.concatenate([state.edge_offsets, mean * corrected], axis=-1)
    offsets = np.tile(lanes, (mesh.layers, 1, 1))
    if settings.carried[gas].air_error:
        noise = np.moveaxis(air_noise(settings, gas, mesh, day), -1, 0)
        offsets[..., : len(noise)] += np.moveaxis(rim(noise), 0, -1)
    return offsets


def air_noise(settings: Settings, gas: str, mesh: Mesh, time: np.datetime64) -> Floats:
    """Draw ``air_error`` for the day that begins at a time, as ``[level, y, x, member]``."""
    own, rng = settings.carried[gas], _generator(settings, gas, time, "air")
    across, upward = (1e3 * km for km in own.air_error_km)
    (dy, dx), members = mesh.grid.spacing, settings.filter.members
    draws = smooth_noise(rng, mesh.grid.shape, (across / dy, across / dx), members * mesh.layers)
    bumps = vertical_root(mesh.heights, upward)
    mixed = np.einsum("kb,yxbm->kyxm", bumps, draws.reshape(*mesh.grid.shape, -1, members))
    return np.float32(own.air_error * own.amounts.background) * standardise(mixed)


def _generator(
    settings: Settings, gas: str, time: np.datetime64, purpose: str
) -> np.random.Generator:
    """Give each gas its own numbers, whichever others are estimated."""
    return generator(settings.seed + 2**32 * list(OBSERVED).index(gas), time, purpose)


def _revert(values: Floats, kept: Floats | float, noise: Floats) -> Floats:
    """Fade towards zero, with just the fresh noise that keeps an unobserved spread as it is."""
    return np.ascontiguousarray(kept * values + np.sqrt(1 - kept**2) * noise, values.dtype)
