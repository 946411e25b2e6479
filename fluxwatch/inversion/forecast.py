"""The built-in transport model as the ensemble's forecast."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.config.species import LongLivedSettings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import COMPONENTS, default_component
from fluxwatch.core.units import SPECIES, YEAR
from fluxwatch.core.windows import Window
from fluxwatch.inversion.drivers import Drivers, Samples, release_heights
from fluxwatch.inversion.ensemble import Ensemble, State, edge_errors
from fluxwatch.inversion.reacting import Reacting
from fluxwatch.inversion.tags import HAS_INFLOW, TAGS, cancelled
from fluxwatch.transport.air import Air, during
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Tracer, Transport
from fluxwatch.transport.sampling import Sampler
from fluxwatch.transport.upwind import low_wind
from fluxwatch.transport.variations import Variations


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
        seen = {gas: observations.get(gas, Observations.none()) for gas in ensemble}
        transport, samples = Transport(self.mesh, variations), {}
        for gas in self.settings.species.long_lived:
            samples[gas] = self._run(gas, ensemble[gas], window, seen[gas], transport)
        if self.settings.species.react:
            reacting = Reacting(self.settings, self.mesh, self.weather, self.drivers)
            samples |= reacting.forecast(ensemble, window, seen, variations)
        return samples

    def _run(
        self, gas: str, state: State, window: Window, seen: Observations, transport: Transport
    ) -> Samples:
        members, reference = state.concentration.shape[-1], self._reference(gas)
        lanes = np.concatenate([state.concentration, state.tags], axis=-1)
        sharp = self.settings.species.gases[gas].sharp_sampling
        sampler = Sampler(seen, self.mesh, window, reference, lanes.shape[-1], sharp=sharp)
        weather = during(self.weather, window)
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

        is_background = np.arange(len(TAGS)) == 0
        offsets = edge_errors(
            self.settings, name, self.mesh, state, self.weather[0].time, is_background
        )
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
