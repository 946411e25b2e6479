"""The made-up summer of the carbon twin, on South Korea's coast: as told and as it is.

This is the truth that skill is measured against. It was fixed before the filter was tuned, and
must not be changed to improve a score.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import shapely

from fluxwatch.adapters.borders import countries
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.fields import Field, Weather
from fluxwatch.core.grid import Grid
from fluxwatch.core.sun import unclouded
from fluxwatch.core.units import CO2, TG_PER_YEAR, YEAR
from fluxwatch.core.windows import HOUR, Window, solar_hour
from fluxwatch.synthetic.waves import Waves
from fluxwatch.synthetic.world import World, hours
from fluxwatch.transport.biosphere import CLASSES, Vegetation

BOX = (124.4, 33.0, 131.4, 40.0)  # west, south, east, north: about 630 by 780 km
CELL_DEGREES = 0.2
#: Sixteen regions of about 70 by 90 km.
REGIONS = {
    f"{row}{column}": (west, round(north - 0.8, 1), round(west + 0.8, 1), north)
    for row, north in zip("ABCD", (38.2, 37.4, 36.6, 35.8), strict=True)
    for column, west in zip("1234", (126.2, 127.0, 127.8, 128.6), strict=True)
}
TOWERS = 40
#: In m. Sectors that are not listed are at the ground.
TRUE_HEIGHTS = {"ENE": (150.0, 400.0), "IND": (0.0, 150.0)}

# By gas and EDGAR's code: Tg a year, the number of sites and their size in km. The totals are
# about South Korea's.
_SECTORS = {
    "ch4": {
        "AGS": (0.3, 25, 35.0),
        "ENF": (0.3, 25, 25.0),
        "PRO_GAS": (0.25, 12, 12.0),
        "SWD_LDF": (0.45, 25, 8.0),
    },
    "co2": {
        "ENE": (260.0, 15, 6.0),
        "IND": (170.0, 20, 10.0),
        "RCO": (60.0, 20, 15.0),
        "TRO": (110.0, 25, 25.0),
    },
}
# The factor by which the inventory's total is wrong, either way, and its error from place to place.
_ERRORS = {"ch4": (1.25, 0.5), "co2": (1.2, 0.3)}
_COVER = {"evergreen": 0.2, "deciduous": 0.2, "mixed": 0.2, "crop": 0.22, "grass": 0.05}
_PPM = 1e-6


def _kilometres(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
    return (lon - 127.9) * 89.4, (lat - 36.5) * 111.2


@cache
def _land() -> shapely.Geometry:
    around = shapely.box(*BOX).buffer(2)
    return shapely.union_all([around.intersection(one.outline) for one in countries()])


def is_land(lon: Floats, lat: Floats) -> Bools:
    """Say which points are on land."""
    return np.asarray(shapely.contains_xy(_land(), lon, lat))


@dataclass(frozen=True)
class CarbonWorld(World):
    """One draw of the twin. Its winds are the methane twin's kind, with clouds and showers."""

    #: If given, the true uptake and respiration are both this much above what is told, everywhere.
    biosphere_error: float | None = None

    @cached_property
    def _sky(self) -> dict[str, Waves]:
        names = "cloud", "cloud error", "warmth", "co2", "co2 error"
        scales = (150, 2500), (60, 600), (1500, 5000), (800, 4000), (600, 4000)
        pairs = zip(names, scales, strict=True)
        return {name: Waves.draw(self.rng(name), span, (18, 200)) for name, span in pairs}

    def places(self, purpose: str, count: int) -> tuple[Floats, Floats]:
        """Scatter points over the land in and just around the regions."""
        rng = self.rng(purpose)
        lon, lat = rng.uniform(126.1, 129.5, 20 * count), rng.uniform(34.8, 38.4, 20 * count)
        dry = is_land(lon, lat)
        return lon[dry][:count], lat[dry][:count]

    def weather(self, grid: Grid, time: np.datetime64, *, true: bool) -> Weather:
        """Add the last hour's sunlight and rain. The true clouds are not quite the told ones."""
        dry, (lon, lat) = super().weather(grid, time, true=true), grid.centres
        at = *_kilometres(lon, lat), hours(time)
        cloud = self._sky["cloud"](*at) + 0.3 * true * self._sky["cloud error"](*at)
        clearness = 0.75 - 0.5 / (1 + np.exp(1 - 2 * cloud))
        afternoon = np.maximum(np.sin(np.pi * (solar_hour(np.asarray(time), lon) - 10) / 10), 0.15)
        assert dry.surface_temperature is not None
        warmth = dry.surface_temperature.values + 2 + 2 * self._sky["warmth"](*at)
        return replace(
            dry,
            surface_temperature=Field(grid, warmth),
            sunlight=Field(grid, clearness * unclouded(Window(time - HOUR, time), lon, lat)),
            convective_rain=Field(grid, 2.5 / 3600 * afternoon * np.maximum(cloud - 0.8, 0)),
        )

    def air(
        self, gas: str, grid: Grid, pressure: Floats, time: np.datetime64, *, true: bool
    ) -> Floats:
        """Return the air from outside in mol/mol, at ``pressure[level, y, x]`` in Pa."""
        if gas == "ch4":
            return self.background(grid, pressure, time, true=true)
        at, low = (*_kilometres(*grid.centres), hours(time)), (pressure / 1000e2) ** 3
        value = 423 + low * (2.5 * self._sky["co2"](*at) - 2) - hours(time) / 300
        if true:
            value += 2 + 0.7 * self._sky["co2 error"](*at)
        return np.asarray(_PPM * value)

    def sources(self, gas: str, grid: Grid, *, true: bool) -> dict[str, Floats]:
        """Return each sector's flux in kg m-2 s-1, on a grid that is a little wider than ``BOX``.

        The truth also has a source, of a sixtieth of the total, that the inventory lacks.
        """
        (x, y), dry = _kilometres(*grid.centres), is_land(*grid.centres)

        def sites(name: str, total: float, count: int, size: float) -> Floats:
            east, north = _kilometres(*self.places(f"{gas} {name}", count))
            squares = (x[..., None] - east) ** 2 + (y[..., None] - north) ** 2
            strength = self.rng(f"{gas} {name} strength").lognormal(0, 0.6, count)
            flux = dry * (strength * np.exp(-squares / (2 * size**2))).sum(axis=-1)
            return np.asarray(flux * total * TG_PER_YEAR / (flux * grid.area).sum())

        fluxes = {name: sites(name, *sector) for name, sector in _SECTORS[gas].items()}
        if true and not self.inventory_is_true:
            factor, error = _ERRORS[gas]
            level = factor ** self.rng(f"{gas} total").choice([-1, 1])
            for name, flux in fluxes.items():
                wrong = flux * np.exp(error * self._pattern(f"{gas} {name} error", grid))
                fluxes[name] = wrong * level * (flux * grid.area).sum() / (wrong * grid.area).sum()
            total = sum(sector[0] for sector in _SECTORS[gas].values())
            fluxes["missing"] = sites("missing", total / 60, 1, 8.0)
        return fluxes

    def vegetation(self, grid: Grid) -> Vegetation:
        """Return forests and fields in full leaf, where the land is."""
        cover = np.stack(
            [_COVER.get(name, 0) * np.exp(0.7 * self._pattern(name, grid)) for name in CLASSES]
        )
        fraction = is_land(*grid.centres) * cover / (cover.sum(axis=0) + 0.2)
        evi, lswi = (
            mean + 0.05 * self._pattern(name, grid) + 0 * cover
            for name, mean in (("evi", 0.5), ("lswi", 0.25))
        )
        return Vegetation(fraction, evi, 0.3 * evi, 1.1 * evi, lswi, lswi - 0.3, lswi + 0.08)

    def biosphere_factors(self, grid: Grid) -> Floats:
        """Return by what the true uptake and respiration differ from VPRM's, ``[2, y, x]``."""
        if self.biosphere_error is not None:
            return np.full((2, *grid.shape), 1 + self.biosphere_error)
        levels = 1.25 ** self.rng("biosphere").choice([-1, 1], (2, 1, 1))
        patterns = [self._pattern(name, grid) for name in ("uptake", "respiration")]
        return np.asarray(levels * np.exp(0.2 * np.stack(patterns)))

    def ocean(self, grid: Grid, *, true: bool) -> Floats:
        """Return the flux out of the sea in kg m-2 s-1; NaN on land."""
        moles = self._pattern("sea", grid) - 1 + 0.5 * true * self._pattern("sea error", grid)
        return np.where(is_land(*grid.centres), np.nan, moles * CO2.molar_mass / YEAR)

    def _pattern(self, name: str, grid: Grid) -> Floats:
        return Waves.draw(self.rng(f"{name} pattern"), (100, 1000))(*_kilometres(*grid.centres))
