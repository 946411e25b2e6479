"""A made-up truth on the user's own weather and inventory, and what each network sees of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import cartesian
from fluxwatch.core.noise import generator
from fluxwatch.core.observations import Observations
from fluxwatch.core.selection import within_solar_hours
from fluxwatch.core.sources import EXCHANGES, UNLISTED, Sources
from fluxwatch.core.units import SPECIES
from fluxwatch.core.windows import EPOCH, HOUR, Window
from fluxwatch.inversion.drivers import Drivers, release_heights
from fluxwatch.inversion.forecast import loss_rate
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.experiment.matrix import INFLOW_BIAS, TOWERS, Case, Network
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.synthetic.truth import sample_truth
from fluxwatch.synthetic.waves import Waves
from fluxwatch.transport.air import Air
from fluxwatch.transport.model import Tracer
from fluxwatch.transport.sampling import level_weights

# The factor by which a total is wrong, either way, and the error from place to place.
_ERRORS = {"ch4": (1.25, 0.5), "co2": (1.2, 0.3), "exchange": (1.25, 0.2)}
_WEATHER_ERROR, _TOWER_HEIGHT = 0.2, 50.0
# In mol mol-1: of the made-up towers' instruments, and what a noisy case adds.
_TOWER_ERROR, _NOISE = {"ch4": 2e-9, "co2": 0.2e-6}, {"ch4": 20e-9, "co2": 3e-6}


class Truth:
    """It depends on the seed, the domain and the inventory, and not on the filter's settings."""

    def __init__(self, domain: Domain, days: Sequence[PreparedDay]) -> None:
        self._domain, self._settings, self._days = domain, domain.settings, days
        (dy, dx), (rows, columns) = domain.grid.spacing, np.indices(domain.grid.shape)
        self._km = columns * dx / 1e3, rows * dy / 1e3
        self._factors = cache(self._factor)
        self._sampled = cache(self._sample)
        self._towers = self._far_apart(max(TOWERS.values()))

    def flux(self, gas: str, days: Sequence[PreparedDay]) -> Floats:
        """Return the true mean of what counts towards the total, ``[y, x]``."""
        each = (day.drivers[gas].sources for day in days)
        return np.asarray(np.mean([one.total(self._true(gas, one)) for one in each], axis=0))

    def observations(self, case: Case, number: int) -> dict[str, Observations]:
        """Return what a case sees of each gas on one of the days."""
        seen, day = {}, self._domain.day(self._days[number].day)
        for gas in self._settings.species.gases:
            true = self._sampled(gas, case.wrong_weather)[number][case.network]
            noise = generator(self._settings.seed, day.start, f"experiment {gas}").normal(
                size=len(true)
            )
            value = true.value + noise * np.hypot(true.error, _NOISE[gas] * case.noisy)
            sensitivity = level_weights(true, self._domain.mesh)[0].sum(axis=1)
            seen[gas] = replace(
                true, value=value + case.inflow_bias * INFLOW_BIAS[gas] * sensitivity
            )
        return seen

    def _rng(self, purpose: str) -> np.random.Generator:
        return generator(self._settings.seed, EPOCH, f"experiment {purpose}")

    def _factor(self, gas: str, sector: str) -> Floats:
        is_exchange = sector in EXCHANGES
        factor, error = _ERRORS["exchange" if is_exchange else gas]
        level = factor ** self._rng(sector if is_exchange else gas).choice([-1, 1])
        size = max(one.max() for one in self._km)
        pattern = Waves.draw(self._rng(f"{gas} {sector}"), (size / 8, 1.5 * size))(*self._km)
        return np.asarray(level * np.exp(error * pattern - error**2 / 2) * (sector != UNLISTED))

    def _true(self, gas: str, sources: Sources) -> Floats:
        factors = np.stack([self._factors(gas, sector) for sector in sources.sectors])
        return np.asarray(sources.scaled * factors + sources.fixed)

    def _far_apart(self, count: int) -> Floats:
        """Choose among the focus's emitting cells, each as far from the others as can be."""
        area, points = self._domain.regions.areas[self._domain.focus], self._domain.grid.centres
        gases = [
            one.sources.total(one.sources.inventory) * area
            for one in self._days[0].drivers.values()
        ]
        share = np.sum([one / max(one.max(), 1e-30) for one in gases], axis=0).ravel()
        cells = np.argsort(-share)[: max(np.count_nonzero(share > share[share > 0].mean() / 4), 1)]
        places = cartesian(*(one.ravel()[cells] for one in points))
        chosen, distance = [0], np.full(len(cells), np.inf)
        while len(chosen) < min(count, len(cells)):
            distance = np.minimum(distance, np.linalg.norm(places - places[chosen[-1]], axis=1))
            chosen.append(int(distance.argmax()))
        return np.stack([one.ravel()[cells[chosen]] for one in points])

    def _targets(self, network: Network, gas: str, day: PreparedDay) -> Observations:
        if network == "own":
            return Observations.join([window[gas] for window in day.observations]).sorted()
        site, hour = np.indices((min(TOWERS[network], self._towers.shape[1]), 24)).reshape(2, -1)
        start, ones = self._domain.day(day.day).start + hour * HOUR, np.ones(site.size)
        towers = Observations.at_points(
            dataset=np.full(site.size, network), site=site.astype(str), lon=self._towers[0, site],
            lat=self._towers[1, site], height=_TOWER_HEIGHT * ones, start=start, end=start + HOUR,
            value=0 * ones, error=_TOWER_ERROR[gas] * ones,
        )  # fmt: skip
        return towers[within_solar_hours(towers, *self._settings.observations.stations.solar_hours)]

    def _sample(self, gas: str, wrong_weather: bool) -> list[dict[Network, Observations]]:
        """Run the true air through all days, the first of them several times to fill it."""
        air = self._days[0].first_fields[gas][..., None].astype(np.float32)
        sharp = self._settings.species.gases[gas].sharp_sampling
        seen, lead = [], [self._days[0]] * 3
        for day in (*lead, *self._days):
            weather = list(map(self._wrong, day.weather)) if wrong_weather else day.weather
            parts = {network: self._targets(network, gas, day) for network in get_args(Network)}
            tracer = self._tracer(gas, day.drivers[gas], weather[0].time)
            targets = Observations.join(list(parts.values()))
            values = sample_truth(air, tracer, self._domain.mesh, weather, targets, sharp=sharp)
            split = np.split(values, np.cumsum([len(part) for part in parts.values()])[:-1])
            seen.append({n: replace(parts[n], value=v) for n, v in zip(parts, split, strict=True)})
        return seen[len(lead) :]

    def _tracer(self, name: str, drivers: Drivers, start: np.datetime64) -> Tracer:
        gas, mesh = self._settings.species.long_lived[name], self._domain.mesh
        sectors_at = release_heights(self._settings, name, drivers.sources.sectors)

        def emissions(span: Window) -> Floats:
            true = self._true(name, drivers.sources_in(span, start))
            return np.stack([true[which].sum(axis=0) for which in sectors_at.values()])[..., None]

        release = np.stack([mesh.release_profile(*heights) for heights in sectors_at])
        loss = loss_rate(gas)
        return Tracer(
            SPECIES[name], gas.amounts.background, drivers.inflow, emissions, release, loss
        )

    def _wrong(self, air: Air) -> Air:
        """Add errors that owe nothing to the members' generator."""
        at = *self._km, float((air.time - EPOCH) / HOUR)
        wind, depth = (
            Waves.draw(self._rng(name), (400, 4000), (12, 150)) for name in ("wind", "depth")
        )
        typical = np.sqrt((air.u**2 + air.v**2).mean(axis=(1, 2)))[:, None, None]
        east, north = _WEATHER_ERROR * typical * wind.eddies(*at)[:, None]
        mixing_depth = air.mixing_depth * np.exp(_WEATHER_ERROR * depth(*at))
        return replace(air, u=air.u + east, v=air.v + north, mixing_depth=mixing_depth)
