"""Runs the carbon twin's true atmosphere, and writes what a user would have of it."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from shapely.geometry import box

from fluxwatch.adapters.geojson import write_regions
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import SPECIES, YEAR
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.synthetic.carbon_world import (
    BOX,
    CELL_DEGREES,
    REGIONS,
    TOWERS,
    TRUE_HEIGHTS,
    CarbonWorld,
)
from fluxwatch.synthetic.formats.cams import write_cams
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.surface import write_seaflux, write_vegetation
from fluxwatch.synthetic.instruments import station_table, tower_targets
from fluxwatch.synthetic.truth import sample_truth
from fluxwatch.synthetic.twin import LEAD_DAYS, SHARED_SETTINGS, write_weather
from fluxwatch.synthetic.world import LEVELS, START
from fluxwatch.transport.air import Air
from fluxwatch.transport.biosphere import TABLES, hourly_weather, vprm
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Tracer

_TRUE_MESH = Mesh(Grid.from_box(*BOX, CELL_DEGREES / 2), layers=20)
_MAPS = Grid.from_box(123.9, 32.5, 131.9, 40.5, 0.1)
_WEATHER_GRID = Grid.from_box(123.625, 32.375, 132.125, 40.625, 0.25)
_BOUNDARY_GRID = Grid.from_box(122.625, 31.125, 133.125, 41.625, 0.75)
# The reference, the loss rate in s-1, and the instruments' noise.
_GASES = {"ch4": (1900e-9, 1 / (9.1 * YEAR), 2e-9), "co2": (420e-6, 0.0, 0.2e-6)}

_SETTINGS = (
    SHARED_SETTINGS
    + """\
[species.co2]
inventory = "inputs/inventory"
boundary = "inputs/boundary"
ocean = "inputs/ocean.nc"
biosphere.vegetation = "inputs/vegetation.nc"

# Nights tell respiration from uptake, and this world's are no harder to model than its days.
# Real ones are, so by default only afternoons are used.
[observations.stations]
files = "inputs/stations"
solar_hours = [0, 24]
model_error_share = 0.5

# For towers about 50 km apart, in a country that the air crosses in a day.
[filter]
half_width_km = 90
upwind_hours = 2
lag_days = 2
"""
)


def settings_text(world: CarbonWorld, days: int) -> str:
    """Return the twin's ``config.toml``."""
    end = START + timedelta(days - 1)
    return _SETTINGS.format(start=START, end=end, seed=world.seed, box=list(BOX), cell=CELL_DEGREES)


def true_flux(world: CarbonWorld, gas: str, grid: Grid, days: Sequence[date] = ()) -> Floats:
    """Return the true emissions in kg m-2 s-1 on any grid; of CO2, the fossil ones."""
    sectors = world.sources(gas, _MAPS, true=True)
    return regrid(Field(_MAPS, np.sum(list(sectors.values()), axis=0)), grid)


def write_inputs(
    folder: Path, world: CarbonWorld, days: int, on_day: Callable[[date], None] = lambda day: None
) -> None:
    """Write ``days`` of inputs in their real formats."""
    (folder / "stations").mkdir(parents=True, exist_ok=True)
    for gas in _GASES:
        for sector, flux in world.sources(gas, _MAPS, true=False).items():
            write_edgar(
                folder / "inventory", sector=sector, year=START.year, grid=_MAPS, flux=flux, gas=gas
            )
    write_vegetation(folder / "vegetation.nc", _MAPS, world.vegetation(_MAPS))
    write_seaflux(folder / "ocean.nc", _MAPS, START.year, world.ocean(_MAPS, true=False))
    write_regions(
        folder / "regions.geojson", {name: box(*edges) for name, edges in REGIONS.items()}
    )

    truth = _TrueAtmosphere(world, Window.of_day(START - timedelta(LEAD_DAYS)).start)
    for number in range(-LEAD_DAYS, days + 1):
        window = Window.of_day(day := START + timedelta(number))
        if number < 0:
            truth.sample(window, Observations.none())
            continue
        # The last day ends on the first instant of the day after it.
        hours = 24 if number < days else 1
        write_weather(folder / "weather", world, _WEATHER_GRID, day, hours)
        write_boundary(folder / "boundary", world, _BOUNDARY_GRID, day, hours)
        if number < days:
            towers = tower_targets(world, window, *world.places("stations", TOWERS))
            tables = [
                station_table(world, towers, values, SPECIES[gas], _GASES[gas][2])
                for gas, values in truth.sample(window, towers).items()
            ]
            path = folder / "stations" / f"synthetic_towers_{day}.csv"
            pd.concat(tables).to_csv(path, index=False)
            on_day(day)


def write_boundary(folder: Path, world: CarbonWorld, grid: Grid, day: date, hours: int) -> None:
    """Write both gases' air as it is told, for the first ``hours`` of a day."""
    times = Window.of_day(day).start + np.arange(0, hours, 3) * HOUR
    gases = {
        gas: np.stack([world.air(gas, grid, LEVELS[:, None, None], t, true=False) for t in times])
        for gas in _GASES
    }
    write_cams(folder / f"cams_{day}.nc", grid=grid, times=times, pressure=LEVELS, gases=gases)


class _TrueAtmosphere:
    """The same transport on a mesh twice as fine, with the true weather, inflow and fluxes."""

    def __init__(self, world: CarbonWorld, start: np.datetime64) -> None:
        self._world, grid = world, _TRUE_MESH.grid
        self._vegetation, self._factors = world.vegetation(grid), world.biosphere_factors(grid)
        heights = [(0.0, 0.0), *TRUE_HEIGHTS.values()]
        self._release = np.stack([_TRUE_MESH.release_profile(*pair) for pair in heights])
        self._steady = {gas: np.zeros((len(heights), *grid.shape, 1)) for gas in _GASES}
        self._steady["co2"][0, ..., 0] = np.nan_to_num(world.ocean(grid, true=True))
        for gas, steady in self._steady.items():
            for sector, flux in world.sources(gas, _MAPS, true=True).items():
                kind = heights.index(TRUE_HEIGHTS.get(sector, heights[0]))
                steady[kind, ..., 0] += regrid(Field(_MAPS, flux), grid)
        self._air = {gas: self._outside(gas, start)[..., None].astype("f4") for gas in _GASES}

    def _outside(self, gas: str, time: np.datetime64) -> Floats:
        mesh = _TRUE_MESH
        pressure = mesh.pressure(mesh.sigma, self._world.surface_pressure(*mesh.grid.centres, time))
        return self._world.air(gas, mesh.grid, pressure, time, true=True) - _GASES[gas][0]

    def _with_biosphere(self, weather: Sequence[Air]) -> Callable[[Window], Floats]:
        parts = vprm(self._vegetation, TABLES["europe"], *hourly_weather(weather, _TRUE_MESH.grid))
        net = np.einsum("phyx,pyx->hyx", parts, self._factors)

        def emissions(hour: Window) -> Floats:
            flux = self._steady["co2"].copy()
            flux[0, ..., 0] += net[(hour.start - weather[0].time) // HOUR]
            return flux

        return emissions

    def sample(self, day: Window, targets: Observations) -> dict[str, Floats]:
        """Advance through a day, and return each gas's true value at each target."""
        mesh, times, values = _TRUE_MESH, day.start + np.arange(25) * HOUR, {}
        weather = [
            Air.from_weather(self._world.weather(mesh.grid, t, true=True), mesh) for t in times
        ]
        for gas, (reference, loss, _) in _GASES.items():
            inflow = Inflow.from_fields(times[::3], [self._outside(gas, t) for t in times[::3]])
            emissions = self._with_biosphere(weather) if gas == "co2" else self._steady[gas]
            tracer = Tracer(SPECIES[gas], reference, inflow, emissions, self._release, loss)
            values[gas] = sample_truth(self._air[gas], tracer, mesh, weather, targets)
        return values
