"""The forecast of NOx, NMVOC, CO and ozone, which react with one another on their way."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.config.chemistry import OZONE, REACTIVE
from fluxwatch.core.arrays import Floats
from fluxwatch.core.noise import generator, standardise
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import BIOGENIC, Sources, default_component
from fluxwatch.core.units import CO, ISOPRENE_MOLAR_MASS, NMVOC, NOX, PPB
from fluxwatch.core.windows import EPOCH, Window
from fluxwatch.inversion.drivers import Drivers, Samples, Surroundings, release_heights
from fluxwatch.inversion.ensemble import Ensemble, State, edge_errors
from fluxwatch.inversion.tags import CUT, FAMILIES, SCENARIOS
from fluxwatch.transport.air import Air, during
from fluxwatch.transport.chemistry.reactions import CARRIED, EMITTED
from fluxwatch.transport.chemistry.reactor import Reactor
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Transport
from fluxwatch.transport.sampling import Sampler
from fluxwatch.transport.upwind import low_wind
from fluxwatch.transport.variations import Variations

_IS_CORRECTED = np.array(SCENARIOS) != "prior"


@dataclass(frozen=True)
class Reacting:
    """The chemistry and transport of one day."""

    settings: Settings
    mesh: Mesh
    weather: Sequence[Air]
    drivers: Mapping[str, Drivers]

    def forecast(
        self,
        ensemble: Ensemble,
        window: Window,
        seen: Mapping[str, Observations],
        variations: Variations,
    ) -> dict[str, Samples]:
        """Advance the members, each with its own chemistry too, and the ``SCENARIOS``."""
        members, variations = variations.members, replace(variations, plain=len(SCENARIOS))
        amounts = np.empty((*self.mesh.shape, len(CARRIED), variations.lanes), np.float32)
        for lanes, block, unit in _blocks(ensemble, amounts):
            np.multiply(block, np.float32(unit / PPB), out=lanes)
        np.maximum(amounts, 0, out=amounts)  # an analysis is linear, and may have overshot

        start = self.weather[0].time
        factors = {gas: self._factors(gas, ensemble[gas]) for gas in REACTIVE}
        offsets = {
            gas: edge_errors(self.settings, gas, self.mesh, ensemble[gas], start, _IS_CORRECTED)
            for gas in FAMILIES
        }
        samplers, reactor = self.run(amounts, window, seen, factors, variations, offsets)
        for lanes, block, unit in _blocks(ensemble, amounts):
            np.multiply(lanes, np.float32(PPB / unit), out=block)
        _record(ensemble[OZONE], reactor, is_new_day=bool(window.start == start))

        samples = {}
        for gas, sampler in samplers.items():
            equivalents, own = sampler.equivalents, seen[gas]
            inflow = self._surroundings.inflows[FAMILIES[gas][0]].at(window.middle)
            mean, clean = equivalents[:, :members].mean(axis=1), inflow.mean(axis=-1)
            samples[gas] = Samples(
                equivalents[:, :members],
                sampler.sensitivity,
                np.abs(mean - sampler.of_profile(clean)),
                equivalents[:, -1],
                low_wind(own.lon, own.lat, during(self.weather, window), self.mesh),
            )
        return samples

    def run(
        self,
        amounts: Floats,
        window: Window,
        seen: Mapping[str, Observations],
        factors: Mapping[str, Floats],
        variations: Variations | None = None,
        offsets: Mapping[str, Floats] | None = None,
    ) -> tuple[dict[str, Sampler], Reactor]:
        """Advance ``Reactor``'s amounts under each gas's ``factors[group, y, x, lane]``.

        The lanes after the members of ``variations`` are watched, and have the mean chemistry.
        """
        members, lanes = variations.members if variations else 0, amounts.shape[-1]
        reactor = Reactor(
            Transport(self.mesh, variations),
            during(self.weather, window),
            self._surroundings.land,
            self.settings.chemistry.aerosol,
            np.pad(self._chemistries(members), ((0, 0), (0, lanes - members)), constant_values=1),
            watched=lanes - members,
        )
        inflows = dict(self._surroundings.inflows)
        for gas, offset in (offsets or {}).items():
            inflows[FAMILIES[gas][0]] = replace(inflows[FAMILIES[gas][0]], offsets=offset)
        samplers = {
            gas: Sampler(
                seen[gas], self.mesh, window, 0.0, lanes, sharp=own.sharp_sampling, unit=PPB
            )
            for gas, own in self.settings.carried.items()
            if gas in FAMILIES
        }
        observers = {FAMILIES[gas][0]: sampler for gas, sampler in samplers.items()}
        reactor.run(amounts, inflows, *self._emissions(factors, lanes), observers)
        return samplers, reactor

    @property
    def _surroundings(self) -> Surroundings:
        surroundings = self.drivers[REACTIVE[0]].surroundings
        assert surroundings is not None
        return surroundings

    def _chemistries(self, members: int) -> Floats:
        """Return the factors on the HCHO yields and on the loss of NOx, ``[factor, member]``.

        A member keeps them for good and no observation corrects them. So its emissions come to make
        up for them, and the members stay as far apart as the chemistry is uncertain.
        """
        if not members:
            return np.empty((2, 0))
        own, rng = self.settings.chemistry, generator(self.settings.seed, EPOCH, "chemistry")
        errors = np.array([[own.hcho_yield_error], [own.nox_lifetime_error]])
        return np.asarray(np.exp(errors * standardise(rng.standard_normal((2, members)))))

    def _factors(self, gas: str, state: State) -> Floats:
        sources = self.drivers[gas].sources
        members = sources.factors(state.log_factors[0])
        scenarios = members.mean(axis=-1, keepdims=True).repeat(len(SCENARIOS), axis=-1)
        scenarios[..., -1:] = inventory_factors(sources)
        if (name := f"less_{gas}") in SCENARIOS:
            own = self.settings.species.gases[gas]
            people = {
                group
                for sector, group in zip(sources.sectors, sources.group_index, strict=True)
                if (own.sector(sector).component or default_component(sector)) == "anthropogenic"
            }
            scenarios[sorted(people), ..., SCENARIOS.index(name)] *= 1 - CUT
        return np.concatenate([members, scenarios], axis=-1)

    def _emissions(
        self, factors: Mapping[str, Floats], lanes: int
    ) -> tuple[Callable[[Window], Floats], Floats]:
        """Return them as ``Reactor.run`` takes them, with their release."""
        sectors_at = {
            gas: release_heights(self.settings, gas, self.drivers[gas].sources.sectors)
            for gas in REACTIVE
        }
        kinds = sorted({heights for one in sectors_at.values() for heights in one})

        def emissions(span: Window) -> Floats:
            flux = np.zeros((len(kinds), *self.mesh.grid.shape, len(EMITTED), lanes), np.float32)
            for gas in REACTIVE:
                sources = self.drivers[gas].sources_in(span, self.weather[0].time)
                for heights, sectors in sectors_at[gas].items():
                    for is_biogenic in {sources.sectors[n] == BIOGENIC for n in sectors}:
                        alike = [
                            n for n in sectors if (sources.sectors[n] == BIOGENIC) == is_biogenic
                        ]
                        mass = sources.flux(factors[gas], alike)
                        for name, moles in speciation(self.settings, gas, is_biogenic).items():
                            flux[kinds.index(heights), :, :, EMITTED.index(name)] += moles * mass
            return flux

        return emissions, np.stack([self.mesh.release_profile(*heights) for heights in kinds])


def speciation(settings: Settings, gas: str, is_biogenic: bool) -> dict[str, float]:
    """Return the moles of the mechanism's species in a kg of a gas."""
    nox, nmvoc = settings.species.nox, settings.species.nmvoc
    assert nox is not None
    assert nmvoc is not None
    if gas == "nox":
        direct = 0.0 if is_biogenic else nox.no2_share
        return {"NO": (1 - direct) / NOX.molar_mass, "NO2": direct / NOX.molar_mass}
    if gas == "co":
        return {"CO": 1 / CO.molar_mass}
    if is_biogenic:
        return {"ISOP": 1 / ISOPRENE_MOLAR_MASS}
    fast = nmvoc.fast_share
    return {"FVOC": fast / NMVOC.molar_mass, "SVOC": (1 - fast) / NMVOC.molar_mass}


def inventory_factors(sources: Sources) -> Floats:
    """Return the factors ``[group, y, x, 1]`` that give the inventory."""
    return sources.factors(np.zeros((len(sources.groups), *sources.scaled.shape[1:], 1), "f4"))


def _blocks(ensemble: Ensemble, amounts: Floats) -> Iterator[tuple[Floats, Floats, float]]:
    """Pair each species' lanes with the state's block for them, and give that block's unit."""
    for gas, names in FAMILIES.items():
        state, members = ensemble[gas], amounts.shape[-1] - len(SCENARIOS)
        blocks = [(state.concentration, state.tags, 1.0)]
        if state.family is not None and state.family_tags is not None:
            blocks += [(*pair, PPB) for pair in zip(state.family, state.family_tags, strict=True)]
        for name, (block, tags, unit) in zip(names, blocks, strict=True):
            lanes = amounts[..., CARRIED.index(name), :]
            yield lanes[..., :members], block, unit
            yield lanes[..., members:], tags, unit


def _record(ozone: State, reactor: Reactor, *, is_new_day: bool) -> None:
    blocks = ozone.blocks()
    blocks["hours"][:] = np.concatenate([blocks["hours"][len(reactor.ozone) :], reactor.ozone])
    for name, more in (("pathways", reactor.pathways), ("failures", reactor.failures)):
        blocks[name][:] = more if is_new_day else blocks[name] + more
