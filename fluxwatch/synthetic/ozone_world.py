"""The made-up summer of the ozone twin, in the middle of China: as told and as it is.

This is the truth that skill is measured against. It was fixed before the filter was tuned, and
must not be changed to improve a score.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import PPB, TG_PER_YEAR
from fluxwatch.core.windows import solar_hour
from fluxwatch.synthetic.carbon_world import CarbonWorld
from fluxwatch.synthetic.waves import Waves
from fluxwatch.synthetic.world import hours
from fluxwatch.transport.canopy import Land
from fluxwatch.transport.chemistry.background import background
from fluxwatch.transport.chemistry.rates import Rate, times
from fluxwatch.transport.chemistry.reactions import DEPOSITION, reactions

BOX = (110.0, 26.0, 119.0, 34.0)  # west, south, east, north: about 870 by 890 km
CELL_DEGREES = 0.25
#: Sixteen regions of about 170 km a side, inside a buffer of one degree.
REGIONS = {
    f"{row}{column}": (west, north - 1.5, west + 1.75, north)
    for row, north in zip("ABCD", (33.0, 31.5, 30.0, 28.5), strict=True)
    for column, west in zip("1234", (111.0, 112.75, 114.5, 116.25), strict=True)
}

_CITIES, _PLANTS, _RURAL_SITES = 60, 25, 15
# By gas and EDGAR's code: Tg a year, and the size in km of a city's or a plant's share of it. They
# are about as intense as those provinces.
_SECTORS = {
    "nox": {"ENE": (0.8, 5.0), "IND": (1.4, 14.0), "TRO": (1.6, 22.0)},
    "nmvoc": {"IND": (2.0, 14.0), "PRU_SOL": (1.8, 18.0), "TRO": (1.2, 22.0)},
    "co": {"IND": (11.0, 14.0), "RCO": (10.0, 45.0), "TRO": (5.0, 22.0)},
}
# The factor by which a total is wrong, either way, and the error from place to place.
_ERRORS = {"nox": (1.3, 0.35), "nmvoc": (1.4, 0.4), "co": (1.3, 0.4)}
_BIOGENIC_ERRORS = {"nox": (1.3, 0.3), "nmvoc": (1.5, 0.3)}
_COVER = {"mixed_forests": 0.2, "woody_savannas": 0.2, "savannas": 0.15, "croplands": 0.45}
_RATE_ERROR, _YIELD_FACTOR = 0.1, 1.1


def kilometres(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
    """Return distances east and north of the middle of the box."""
    return (lon - 114.5) * 96.3, (lat - 30.0) * 111.2


@dataclass(frozen=True)
class OzoneWorld(CarbonWorld):
    """One draw of the twin. Its weather is the carbon twin's kind."""

    def places(self, purpose: str, count: int) -> tuple[Floats, Floats]:
        """Scatter points over the box."""
        rng, (west, south, east, north) = self.rng(purpose), BOX
        return rng.uniform(west + 0.3, east - 0.3, count), rng.uniform(
            south + 0.3, north - 0.3, count
        )

    @cached_property
    def monitors(self) -> tuple[Floats, Floats]:
        """Two to four sites in each city, about 8 km from its middle, and a few in the country."""
        rng = self.rng("monitors")
        city = np.arange(_CITIES).repeat(rng.integers(2, 5, _CITIES))
        pairs = zip(self.places("cities", _CITIES), self.places("rural", _RURAL_SITES), strict=True)
        lon, lat = (np.append(rng.normal(town[city], 0.06), rural) for town, rural in pairs)
        return lon.round(4), lat.round(4)

    def sources(self, gas: str, grid: Grid, *, true: bool) -> dict[str, Floats]:
        """Return each sector's flux in kg m-2 s-1, on a grid a little wider than ``BOX``."""
        (x, y), fluxes = kilometres(*grid.centres), dict[str, Floats]()
        for name, (total, size) in _SECTORS[gas].items():
            kind, count = ("plants", _PLANTS) if name == "ENE" else ("cities", _CITIES)
            east, north = kilometres(*self.places(kind, count))
            strength = self.rng(f"{kind} size").lognormal(0, 0.6, count)
            strength *= self.rng(f"{gas} {name}").lognormal(0, 0.3, count)
            squares = (x[..., None] - east) ** 2 + (y[..., None] - north) ** 2
            flux = (strength * np.exp(-squares / (2 * size**2))).sum(axis=-1)
            flux += 0.2 * flux.mean() * (kind == "cities")  # the countryside
            if true and not self.inventory_is_true:
                flux *= np.exp(_ERRORS[gas][1] * self._pattern(f"{gas} {name} error", grid))
                total *= _ERRORS[gas][0] ** self._sign(gas)
            fluxes[name] = flux * total * TG_PER_YEAR / (flux * grid.area).sum()
        return fluxes

    def by_hour(self, sector: str, time: np.datetime64, lon: Floats) -> Floats:
        """Return the true factor on a sector: a plain wave, which no table of profiles has."""
        swing = {"ENE": 0.15, "TRO": 0.7}.get(sector, 0.4)
        return np.asarray(1 + swing * np.cos(np.pi * (solar_hour(np.asarray(time), lon) - 13) / 12))

    def land(self, grid: Grid) -> Land:
        """Return woods and fields in full leaf."""
        cover = {
            name: one * np.exp(0.8 * self._pattern(name, grid)) for name, one in _COVER.items()
        }
        whole = np.sum(list(cover.values()), axis=0)
        leaves = 3 * np.exp(0.15 * self._pattern("leaves", grid))
        return Land.of({name: one / whole for name, one in cover.items()}, leaves)

    def biogenic_factor(self, gas: str, grid: Grid) -> Floats:
        """Return the truth over the model. As in paper 001, plants and people err the same way."""
        (factor, error), is_wrong = _BIOGENIC_ERRORS[gas], not self.inventory_is_true
        pattern = np.exp(error * self._pattern(f"{gas} biogenic", grid) - error**2 / 2)
        return np.asarray((factor ** self._sign(gas) * pattern) ** is_wrong)

    def mixture(
        self, grid: Grid, pressure: Floats, time: np.datetime64, *, true: bool
    ) -> dict[str, Floats]:
        """Return the air from outside in mol/mol, at ``pressure[level, y, x]`` in Pa."""
        air, at = background(pressure, 40.0, 110.0), (*kilometres(*grid.centres), hours(time))
        for name, values in air.items():
            waves, errors = (
                Waves.draw(self.rng(purpose), (1000, 4000), (48, 200))(*at)
                for purpose in ("mixture", f"{name} error")
            )
            error = 0.05 if name in ("O3", "CO") else 0.25
            air[name] = values * np.exp(0.1 * waves + true * error * errors)
        air["CO"] += true * 10 * PPB
        return air

    @cached_property
    def chemistry(self) -> tuple[dict[str, Rate], Floats, float]:
        """The true table, factors and aerosol: every constant is off, and so are HCHO's yields."""
        rng = self.rng("chemistry")
        table = reactions() | DEPOSITION
        table = {key: times(rate, rng.lognormal(0, _RATE_ERROR)) for key, rate in table.items()}
        factors = np.array([[_YIELD_FACTOR ** self._sign("yield")], [1.0]])
        return table, factors, 0.5 + 0.2 * self._sign("aerosol")

    def _sign(self, purpose: str) -> int:
        return int(self.rng(f"{purpose} sign").choice([-1, 1]))

    def _pattern(self, name: str, grid: Grid) -> Floats:
        return Waves.draw(self.rng(f"{name} pattern"), (200, 2000))(*kilometres(*grid.centres))
