"""The built-in transport model as the ensemble's forecast."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.config.species import LongLivedSettings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import COMPONENTS, Sources, default_component, default_heights
from fluxwatch.core.units import SPECIES, YEAR
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.ensemble import Ensemble, State, air_noise
from fluxwatch.inversion.tags import HAS_INFLOW, TAGS, cancelled
from fluxwatch.transport.air import Air
from fluxwatch.transport.inflow import Inflow, rim
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Tracer, Transport
from fluxwatch.transport.sampling import Sampler
from fluxwatch.transport.upwind import low_wind
from fluxwatch.transport.variations import Variations


@dataclass(frozen=True)
class Samples:
    """What a forecast expects of one gas's observations, without the state's ``terms``."""

    equivalents: Floats  # [observation, member], mol mol-1
    sensitivity: Floats  # [observation], to a uniform rise of the background
    signal: Floats  # [observation], mol mol-1: how much the domain adds to the inflow, or takes
    prior: Floats  # [observation], mol mol-1, had nothing ever been observed
    wind: Floats  # [observation, 3], Cartesian, m s-1, near the ground


#: Advances each gas's concentrations through a window, in place, and samples them on the way.
Forecast = Callable[[Ensemble, Window, Mapping[str, Observations]], dict[str, Samples]]


@dataclass(frozen=True)
class Drivers:
    """What feeds one gas during a day."""

    sources: Sources  # the day's mean
    inflow: Inflow
    #: By sector, the factors ``[hour, y, x]`` about that mean, from the day's start.
    hourly: Mapping[int, Floats] = field(default_factory=dict)

    def sources_in(self, span: Window, start: np.datetime64) -> Sources:
        """Return the sources of some hours of the day that began at ``start``."""
        first, last = ((time - start) / HOUR for time in (span.start, span.end))
        hours = np.arange(24)
        overlap = np.maximum(np.minimum(hours + 1, last) - np.maximum(hours, first), 0)
        scaled = self.sources.scaled.copy()
        for sector, factors in self.hourly.items():
            scaled[sector] *= np.average(factors[overlap > 0], 0, overlap[overlap > 0])
        return replace(self.sources, scaled=scaled)


@dataclass(frozen=True)
class BuiltInForecast:
    """A ``Forecast`` for the windows of one day.

    The state's ``tags`` ride in lanes after the members', which their last vector mostly has free.
    """

    settings: Settings
    mesh: Mesh
    weather: Sequence[Air]  # with an instant at both ends of each window
    drivers: Mapping[str, Drivers]

    def __call__(
        self, ensemble: Ensemble, window: Window, observations: Mapping[str, Observations]
    ) -> dict[str, Samples]:
        """Run every member through the window with its own emissions, inflow and weather."""
        errors = self.settings.weather
        variations = Variations(
            self.settings.filter.members,
            errors.wind_error,
            errors.mixing_error,
            errors.error_km * 1e3,
            errors.error_hours,
            self.settings.seed,
            errors.convection_error,
            plain=len(TAGS),
        )
        transport = Transport(self.mesh, variations)
        return {
            gas: self._run(
                gas, state, window, observations.get(gas, Observations.none()), transport
            )
            for gas, state in ensemble.items()
        }

    def _run(
        self, gas: str, state: State, window: Window, seen: Observations, transport: Transport
    ) -> Samples:
        members, reference = state.concentration.shape[-1], self._reference(gas)
        lanes = np.concatenate([state.concentration, state.tags], axis=-1)
        sharp = self.settings.species.gases[gas].sharp_sampling
        sampler = Sampler(seen, self.mesh, window, reference, lanes.shape[-1], sharp=sharp)
        weather = [air for air in self.weather if window.start <= air.time <= window.end]
        transport.run(lanes, self._tracer(gas, state, window), weather, sampler)
        state.concentration[:], state.tags[:] = lanes[..., :members], lanes[..., members:]

        equivalents = sampler.equivalents
        clean_air = reference + float(self.drivers[gas].inflow.at(window.middle)[0].mean())
        signal = np.abs(equivalents[:, :members].mean(axis=1) - clean_air)
        signal += cancelled(sampler.departures[:, members:])
        wind = low_wind(seen.lon, seen.lat, weather, self.mesh)
        return Samples(
            equivalents[:, :members], sampler.sensitivity, signal, equivalents[:, -1], wind
        )

    def _reference(self, gas: str) -> float:
        return self.settings.species.gases[gas].amounts.background

    def _tracer(self, name: str, state: State, window: Window) -> Tracer:
        gas, drivers = self.settings.species.long_lived[name], self.drivers[name]
        sectors, members = drivers.sources.sectors, state.concentration.shape[-1]
        factors = drivers.sources.factors(state.log_factors[0])
        mean_factors = factors.mean(axis=-1)[drivers.sources.group_index]
        tag_of = [
            COMPONENTS.index(gas.sector(s).component or default_component(s)) for s in sectors
        ]
        sectors_at = release_heights(self.settings, name, sectors)

        def emissions(span: Window) -> Floats:
            sources = drivers.sources_in(span, self.weather[0].time)
            mean, prior = sources.scaled * mean_factors + sources.fixed, sources.inventory
            flux = np.zeros((len(sectors_at), *mean.shape[1:], members + len(TAGS)), np.float32)
            for kind, which in zip(flux, sectors_at.values(), strict=True):
                kind[..., :members], kind[..., -1] = (
                    sources.flux(factors, which),
                    prior[which].sum(0),
                )
                for sector in which:
                    kind[..., members + tag_of[sector]] += mean[sector]
            return flux

        offsets = np.zeros((self.mesh.layers, len(state.edge_offsets), members + len(TAGS)), "f4")
        offsets[..., :members] = state.edge_offsets
        offsets[..., members] = state.edge_offsets.mean(axis=-1)
        if gas.air_error:
            noise = air_noise(self.settings, name, self.mesh, self.weather[0].time)
            offsets[..., :members] += np.moveaxis(rim(np.moveaxis(noise, -1, 0)), 0, -1)
        is_whole = np.concatenate([np.ones(members), HAS_INFLOW])
        return Tracer(
            SPECIES[name],
            self._reference(name) * is_whole,
            replace(drivers.inflow, offsets=offsets, gain=is_whole),
            emissions if drivers.hourly else emissions(window),
            np.stack([self.mesh.release_profile(*heights) for heights in sectors_at]),
            loss_rate(gas),
        )


def loss_rate(gas: LongLivedSettings) -> float:
    """Return a gas's first-order loss in s-1."""
    return 1 / (gas.lifetime_years * YEAR) if gas.lifetime_years else 0.0


def release_heights(
    settings: Settings, gas: str, sectors: Sequence[str]
) -> dict[tuple[float, float], list[int]]:
    """Sort the places of some sectors by their lowest and highest release height."""
    sectors_at: dict[tuple[float, float], list[int]] = {}
    for index, name in enumerate(sectors):
        heights = settings.species.gases[gas].sector(name).height_m or default_heights(name, gas)
        sectors_at.setdefault(heights, []).append(index)
    return sectors_at
