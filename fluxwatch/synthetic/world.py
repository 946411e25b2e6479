"""The made-up region of the methane twin: its weather, air and emissions, as told and as they are.

This is the truth that skill is measured against. It was fixed before the filter was tuned, and
must not be changed to improve a score.
"""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field, Weather
from fluxwatch.core.grid import Grid
from fluxwatch.core.noise import generator
from fluxwatch.core.units import PPB, TG_PER_YEAR
from fluxwatch.core.windows import HOUR, solar_hour
from fluxwatch.synthetic.waves import Waves

START = date(2024, 6, 1)
BOX = (60.0, 40.0, 72.0, 50.0)  # west, south, east, north: about 950 by 1,100 km
CELL_DEGREES = 0.25
#: Sixteen regions, each west, south, east, north, inside a buffer of one degree.
REGIONS = {
    f"{row}{column}": (west, north - 2, west + 2.5, north)
    for row, north in zip("ABCD", (49.0, 47.0, 45.0, 43.0), strict=True)
    for column, west in zip("1234", (61.0, 63.5, 66.0, 68.5), strict=True)
}
LEVELS = 100.0 * np.array([1000, 975, 950, 925, 900, 850, 800, 700, 600, 500, 400, 300, 200, 100])

# EDGAR's code: Tg a year, the number of sites and their size in km. Together they are about as
# intense as eastern China.
_SECTORS = {
    "PRO_COAL": (3.5, 25, 10.0),
    "PRO_GAS": (2.5, 12, 35.0),
    "ENF": (4.5, 30, 110.0),
    "SWD_LDF": (1.5, 30, 12.0),
}
_WIND_ERROR = 0.2  # of each level's root-mean-square wind
_ORIGIN = np.datetime64(START, "ms")


def kilometres(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
    """Return distances east and north of the middle of the box."""
    return (lon - 66.0) * 78.6, (lat - 45.0) * 111.2


def hours(time: np.datetime64) -> float:
    """Return the hours since the world began."""
    return float((time - _ORIGIN) / HOUR)


@dataclass(frozen=True)
class World:
    """One draw of the twin. Where a method takes ``true``, False gives what the files tell."""

    seed: int
    inventory_is_true: bool = False
    inflow_error: float = 10 * PPB

    def rng(self, purpose: str, time: np.datetime64 = _ORIGIN) -> np.random.Generator:
        """Return the random numbers of one part of the world."""
        return generator(self.seed, time, f"world {purpose}")

    @cached_property
    def _waves(self) -> dict[str, Waves]:
        scales = {
            "terrain": ((400, 2500), None),
            "albedo": ((60, 1500), None),
            "pressure": ((2500, 6000), (60, 240)),
            "low wind": ((1200, 8000), (48, 300)),
            "high wind": ((2000, 8000), (48, 300)),
            "depth": ((500, 3000), (24, 150)),
            "air": ((1200, 4000), (48, 200)),
            **{f"{part} error": ((400, 4000), (12, 150)) for part in ("low", "high", "u", "v")},
            "depth error": ((300, 3000), (12, 150)),
            "air error": ((1000, 4000), (48, 200)),
        }
        return {name: Waves.draw(self.rng(name), *spans) for name, spans in scales.items()}

    def albedo(self, lon: Floats, lat: Floats) -> Floats:
        """Return the ground's short-wave infrared albedo."""
        return np.asarray(0.2 * np.exp(0.35 * self._waves["albedo"](*kilometres(lon, lat))))

    def surface_pressure(self, lon: Floats, lat: Floats, time: np.datetime64) -> Floats:
        """Return the pressure in Pa over hills of up to about a kilometre."""
        x, y = kilometres(lon, lat)
        height = 300.0 * np.exp(0.5 * self._waves["terrain"](x, y))
        return np.asarray(
            (101_300 + 500 * self._waves["pressure"](x, y, hours(time))) * np.exp(-height / 8400)
        )

    def weather(self, grid: Grid, time: np.datetime64, *, true: bool) -> Weather:
        """Return the weather on ``LEVELS``: westerlies that strengthen upward, and eddies."""
        lon, lat = grid.centres
        at, waves = (*kilometres(lon, lat), hours(time)), self._waves
        aloft = np.sin(np.pi / 2 * (1000e2 - LEVELS) / 750e2)[:, None, None]
        westerly, low, high = 2.0 + 10.0 * aloft, 4.5 * (1 - 0.5 * aloft), 8.0 * aloft
        wind = low * waves["low wind"].eddies(*at)[:, None]
        wind += high * waves["high wind"].eddies(*at)[:, None]
        wind[0] += westerly

        sun = np.maximum(np.sin(np.pi * (solar_hour(np.asarray(time), lon) - 6.5) / 13), 0)
        depth = (200 + 1300 * sun) * np.exp(0.2 * waves["depth"](*at))
        if true:
            # The error turns with height, and a fifth of its variance is divergent.
            turn = np.pi / 2 * aloft
            error = np.cos(turn) * waves["low error"].eddies(*at)[:, None]
            error += np.sin(turn) * waves["high error"].eddies(*at)[:, None]
            free = np.stack([waves["u error"](*at), waves["v error"](*at)])[:, None] / np.sqrt(2)
            typical = np.sqrt(westerly**2 + low**2 + high**2)
            wind += _WIND_ERROR * typical * (np.sqrt(0.6) * error + np.sqrt(0.4) * free)
            bias = self.rng("depth bias").normal(0, 0.08)
            depth *= np.exp(bias + 0.2 * waves["depth error"](*at))

        def on_levels(values: Floats) -> Field:
            full = np.broadcast_to(values, (len(LEVELS), *grid.shape))
            return Field(grid, full.astype(np.float32), LEVELS[:, None, None])

        relative = LEVELS[:, None, None] / 1000e2
        return Weather(
            time,
            eastward_wind=on_levels(wind[0]),
            northward_wind=on_levels(wind[1]),
            surface_pressure=Field(grid, self.surface_pressure(lon, lat, time)),
            temperature=on_levels(np.maximum(295 * relative**0.19, 217)),
            humidity=on_levels(0.008 * relative**3),
            surface_temperature=Field(grid, 289 + 9 * sun),
            mixing_depth=Field(grid, depth),
        )

    def background(
        self, grid: Grid, pressure: Floats, time: np.datetime64, *, true: bool
    ) -> Floats:
        """Return the air from outside in mol/mol, at ``pressure[level, y, x]`` in Pa."""
        lon, lat = grid.centres
        at = *kilometres(lon, lat), hours(time)
        weather = 8 * self._waves["air"](*at) + 1.5 * (lat - 45)
        value = climatology(pressure) + PPB * weather * pressure / 1000e2
        if true:
            value += self.inflow_error + 3 * PPB * self._waves["air error"](*at)
        return value

    def emissions(self, grid: Grid, *, true: bool) -> dict[str, Floats]:
        """Return each sector's flux in kg m-2 s-1, on a grid that is a little wider than ``BOX``.

        The truth is a quarter above or a fifth below the inventory, differs from it by about 50 %
        from place to place, and has a source of 0.2 Tg a year that the inventory lacks.
        """
        x, y = kilometres(*grid.centres)

        def sites(rng: np.random.Generator, total: float, count: int, size: float) -> Floats:
            east, north = rng.uniform(-450, 450, count), rng.uniform(-530, 530, count)
            squares = (x[..., None] - east) ** 2 + (y[..., None] - north) ** 2
            flux = (rng.lognormal(0, 0.6, count) * np.exp(-squares / (2 * size**2))).sum(axis=-1)
            return np.asarray(flux * total * TG_PER_YEAR / (flux * grid.area).sum())

        fluxes = {name: sites(self.rng(name), *sector) for name, sector in _SECTORS.items()}
        if true and not self.inventory_is_true:
            level = 1.25 ** self.rng("total").choice([-1, 1])
            for name, flux in fluxes.items():
                wrong = flux * np.exp(
                    0.5 * Waves.draw(self.rng(f"{name} error"), (200, 2000))(x, y)
                )
                fluxes[name] = wrong * level * (flux * grid.area).sum() / (wrong * grid.area).sum()
            fluxes["missing"] = sites(self.rng("missing"), 0.2, 1, 15.0)
        return fluxes


def climatology(pressure: Floats) -> Floats:
    """Return methane in mol/mol: even through the troposphere, and falling above 200 hPa."""
    return np.asarray(
        PPB * (1900 + 30 * pressure / 1000e2 - 750 * np.maximum(1 - pressure / 200e2, 0) ** 2)
    )
