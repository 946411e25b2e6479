"""The built-in transport model as the ensemble's forecast."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import Sources, factors_from_logs
from fluxwatch.core.units import CH4, PPB, YEAR
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.ensemble import State
from fluxwatch.transport.air import Air
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Tracer, Transport
from fluxwatch.transport.sampling import Sampler
from fluxwatch.transport.upwind import low_wind
from fluxwatch.transport.variations import Variations


@dataclass(frozen=True)
class Samples:
    """What a forecast expects of the observations, without the state's ``terms``."""

    equivalents: Floats  # [observation, member], mol mol-1
    sensitivity: Floats  # [observation], to a uniform rise of the background
    clean_air: Floats | float  # mol mol-1, of the inflow near the ground
    wind: Floats  # [observation, 3], Cartesian, m s-1, near the ground


#: Advances the state's concentrations through a window, in place, and samples them on the way.
Forecast = Callable[[State, Window, Observations], Samples]


@dataclass(frozen=True)
class BuiltInForecast:
    """A ``Forecast`` for the windows of one day."""

    settings: Settings
    mesh: Mesh
    weather: Sequence[Air]  # with an instant at both ends of each window
    sources: Sources
    inflow: Inflow
    #: By sector, the factors ``[hour, y, x]`` on its sources, from the weather's first instant.
    hourly: Mapping[int, Floats] = field(default_factory=dict)

    def __call__(self, state: State, window: Window, observations: Observations) -> Samples:
        """Run every member through the window with its own emissions, inflow and weather."""
        gas, errors = self.settings.species.ch4, self.settings.weather
        members, reference = state.concentration.shape[-1], gas.background_ppb * PPB
        factors = factors_from_logs(state.log_factors[0])
        sectors_at: dict[tuple[float, float], list[int]] = {}
        for index, name in enumerate(self.sources.sectors):
            sectors_at.setdefault(gas.sector(name).height_m, []).append(index)

        def emissions(span: Window) -> Floats:
            sources = self._sources_in(span)
            return np.stack([sources.flux(factors, sectors) for sectors in sectors_at.values()])

        tracer = Tracer(
            CH4,
            reference,
            self.inflow.with_offsets(state.edge_offsets),
            emissions if self.hourly else emissions(window),
            np.stack([self.mesh.release_profile(*heights) for heights in sectors_at]),
            1 / (gas.lifetime_years * YEAR),
        )
        variations = Variations(
            members,
            errors.wind_error,
            errors.mixing_error,
            errors.error_km * 1e3,
            errors.error_hours,
            self.settings.seed,
            errors.convection_error,
        )
        sampler = Sampler(observations, self.mesh, window, reference, members)
        weather = [air for air in self.weather if window.start <= air.time <= window.end]
        Transport(self.mesh, variations).run(state.concentration, tracer, weather, sampler)
        clean_air = reference + float(self.inflow.at(window.middle)[0].mean())
        wind = low_wind(observations.lon, observations.lat, weather, self.mesh)
        return Samples(sampler.equivalents, sampler.sensitivity, clean_air, wind)

    def _sources_in(self, span: Window) -> Sources:
        first, last = ((time - self.weather[0].time) / HOUR for time in (span.start, span.end))
        hours = np.arange(24)
        overlap = np.maximum(np.minimum(hours + 1, last) - np.maximum(hours, first), 0)
        scaled = self.sources.scaled.copy()
        for sector, factors in self.hourly.items():
            scaled[sector] *= np.average(factors[overlap > 0], 0, overlap[overlap > 0])
        return replace(self.sources, scaled=scaled)
