"""The state of the ensemble, and how its uncertainty regrows between analyses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import cartesian
from fluxwatch.core.noise import generator, smooth_noise, standardise
from fluxwatch.core.observations import COVARIATES
from fluxwatch.core.units import DAY, PPB
from fluxwatch.core.windows import Window
from fluxwatch.inversion.filter import Places
from fluxwatch.transport.inflow import rim
from fluxwatch.transport.mesh import Mesh

#: The terms that belong to no place: the inflow's shared error, then the satellite's biases.
TERMS = ("background", *COVARIATES)

_CONSTANT = TERMS.index("constant")
_UNLISTED_ERROR = 1.0  # of the logarithm; large, since such sources may be many times the floor
_EDGE_LENGTH, _EDGE_MEMORY = 500e3, 2 * DAY  # m, s: the size and life of a weather system
_BIAS_MEMORY = 365 * DAY  # s; a retrieval's biases change with the seasons and its versions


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
    #: With adaptive inflation, its factors and their standard deviations in place of the members.
    air_inflation: Floats | None = None  # [level, y, x, 2]
    source_inflation: Floats | None = None  # [group, y, x, 2]

    def blocks(self) -> dict[str, Floats]:
        """Return every block by name."""
        return {name: block for name, block in vars(self).items() if block is not None}


@dataclass(frozen=True)
class Prior:
    """What is assumed of the state's errors before, and between, observations."""

    settings: Settings
    mesh: Mesh
    groups: int  # counting the unlisted sources

    @cached_property
    def places(self) -> dict[str, Places]:
        """Where the blocks lie that observations update locally."""
        lon, lat = self.mesh.grid.centres
        cells = cartesian(lon, lat).reshape(-1, 3)
        return {
            "concentration": Places(cells, self.mesh.heights[:, None]),
            "log_factors": Places(cells, 0.0),
            "edge_offsets": Places(cartesian(rim(lon), rim(lat))),
        }

    def draw(self, time: np.datetime64, concentration: Floats) -> State:
        """Start an ensemble on its first day, from a departure ``[level, y, x]``."""
        members = self.settings.filter.members
        logs = self._factor_noise(time, "first factors")[None]
        edges = self._edge_noise(time, "first edges")
        # The first air has the same errors as the air that is about to follow it.
        field = (concentration[..., None] + edges + np.zeros(members)).astype(np.float32)
        offsets = np.ascontiguousarray(rim(edges.transpose(2, 0, 1)).T)
        return State(
            field, logs, logs.copy(), offsets, self._term_noise(time, "first terms", False)
        )

    def next_day(self, state: State, time: np.datetime64) -> State:
        """Begin a day's factors from the last day's, and drop the day that leaves the lag."""
        kept = np.exp(-1 / self.settings.species.ch4.reversion_days)
        noise, lag = self._factor_noise(time, "factors"), self.settings.filter.lag_days
        logs, free = (
            np.concatenate([_revert(ages[:1], kept, noise), ages[:lag]])
            for ages in (state.log_factors, state.free_log_factors)
        )
        return replace(state, log_factors=logs, free_log_factors=free)

    def next_window(self, state: State, window: Window) -> State:
        """Let the inflow's errors and the biases drift over a window."""
        gas = self.settings.species.ch4
        edges = rim(self._edge_noise(window.start, "edges").transpose(2, 0, 1)).T
        edges = _revert(state.edge_offsets, np.exp(-window.duration / _EDGE_MEMORY), edges)
        rates = np.full((len(TERMS), 1), 1 / _BIAS_MEMORY)
        # This rate makes the variance grow by the square of the drift each day.
        rates[0] = (gas.background_drift_ppb / max(gas.background_error_ppb, 1e-9)) ** 2 / (2 * DAY)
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
        rng = generator(self.settings.seed, time, purpose)
        return smooth_noise(
            rng, grid.shape, (length / dy, length / dx), self.settings.filter.members
        )

    def _factor_noise(self, time: np.datetime64, purpose: str) -> Floats:
        gas = self.settings.species.ch4
        length, names = gas.correlation_km * 1e3, (f"{purpose} {g}" for g in range(self.groups))
        noise = np.stack([self._field(time, name, length) for name in names])
        broad = gas.broad_error * self._field(time, f"{purpose} broad", gas.broad_km * 1e3)
        noise[:-1] = gas.prior_error * noise[:-1] + broad
        noise[-1] *= _UNLISTED_ERROR
        return noise

    def _edge_noise(self, time: np.datetime64, purpose: str) -> Floats:
        error = self.settings.species.ch4.edge_error_ppb * PPB
        return error * self._field(time, purpose, _EDGE_LENGTH)

    def _term_noise(self, time: np.datetime64, purpose: str, with_constant: bool) -> Floats:
        satellite = self.settings.observations.tropomi_ch4
        constant = satellite.constant_bias_ppb * with_constant
        background = self.settings.species.ch4.background_error_ppb
        errors = np.array(
            [background, constant, satellite.albedo_bias_ppb, satellite.latitude_bias_ppb]
        )
        rng = generator(self.settings.seed, time, purpose)
        noise = standardise(rng.standard_normal((len(TERMS), self.settings.filter.members)))
        return np.asarray(PPB * errors[:, None] * noise)


def _revert(values: Floats, kept: Floats | float, noise: Floats) -> Floats:
    """Fade towards zero, with just the fresh noise that keeps an unobserved spread as it is."""
    return np.ascontiguousarray(kept * values + np.sqrt(1 - kept**2) * noise, values.dtype)
