"""Runs the methane twin's true atmosphere, and writes what a user would have of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from shapely.geometry import box

from fluxwatch.adapters.geojson import write_regions
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import CH4, PPB, YEAR
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.era5 import write_era5
from fluxwatch.synthetic.formats.geoschem import write_boundary
from fluxwatch.synthetic.instruments import Overpass, station_table, station_targets
from fluxwatch.synthetic.truth import sample_truth
from fluxwatch.synthetic.world import BOX, CELL_DEGREES, LEVELS, REGIONS, START, World
from fluxwatch.transport.air import Air
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import STANDARD_PRESSURE, Mesh
from fluxwatch.transport.model import Tracer

_TRUE_MESH = Mesh(Grid.from_box(*BOX, CELL_DEGREES / 2), layers=20)
_INVENTORY_GRID = Grid.from_box(59.5, 39.5, 72.5, 50.5, 0.1)
_WEATHER_GRID = Grid.from_box(59.25, 39.25, 72.75, 50.75, 0.5)
_BOUNDARY_GRID = Grid(np.arange(56.25, 77, 2.5), np.arange(37.0, 54, 2.0))
_REFERENCE = 1900 * PPB
LEAD_DAYS = 2  # the true air already holds the region's plumes when the first day begins

PLACE_SETTINGS = """\
# A synthetic twin: every input in this folder is made up. Run it with `fluxwatch run`.
start = {start}
end = {end}
seed = {seed}
synthetic = true

[domain]
bbox = {box}
cell_degrees = {cell}
regions = "inputs/regions.geojson"

[weather]
files = "inputs/weather"

"""
SHARED_SETTINGS = f"""{PLACE_SETTINGS}\
[species.ch4]
inventory = "inputs/inventory"
boundary = "inputs/boundary"

"""
_SETTINGS = (
    SHARED_SETTINGS
    + """\
[observations.tropomi_ch4]
files = "inputs/tropomi"

[observations.stations]
files = "inputs/stations"
"""
)


@dataclass(frozen=True)
class Release:
    """A new source that begins on one day and goes on, on top of the world's own."""

    day: date
    lon: float
    lat: float
    tonnes_per_hour: float

    def flux(self, grid: Grid) -> Floats:
        """Return it in kg m-2 s-1, in the one nearest cell."""
        lon, lat = grid.centres
        distance = np.hypot(lon - self.lon, lat - self.lat)
        nearest = np.arange(grid.size).reshape(grid.shape) == distance.argmin()
        return np.asarray(nearest * self.tonnes_per_hour / 3.6 / grid.area)


def settings_text(world: World, days: int) -> str:
    """Return the twin's ``config.toml``: where its files are, and otherwise the defaults."""
    end = START + timedelta(days - 1)
    return _SETTINGS.format(start=START, end=end, seed=world.seed, box=list(BOX), cell=CELL_DEGREES)


def true_flux(world: World, gas: str, grid: Grid, days: Sequence[date] = ()) -> Floats:
    """Return the true emissions in kg m-2 s-1 on any grid. It has one gas, and all days alike."""
    sectors = world.emissions(_INVENTORY_GRID, true=True)
    return regrid(Field(_INVENTORY_GRID, np.sum(list(sectors.values()), axis=0)), grid)


def write_inputs(
    folder: Path,
    world: World,
    days: int,
    on_day: Callable[[date], None] = lambda day: None,
    release: Release | None = None,
) -> None:
    """Write ``days`` of inputs in their real formats."""
    for name in ("tropomi", "stations"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for sector, flux in world.emissions(_INVENTORY_GRID, true=False).items():
        write_edgar(
            folder / "inventory", sector=sector, year=START.year, grid=_INVENTORY_GRID, flux=flux
        )
    write_regions(
        folder / "regions.geojson", {name: box(*edges) for name, edges in REGIONS.items()}
    )

    truth = _TrueAtmosphere(world, Window.of_day(START - timedelta(LEAD_DAYS)).start)
    for number in range(-LEAD_DAYS, days + 1):
        day = START + timedelta(number)
        window = Window.of_day(day)
        if number < 0:
            truth.sample(window, Observations.none())
            continue
        if release and day == release.day:
            truth.add(release)
        # The last day ends on the first instant of the day after it.
        hours = 24 if number < days else 1
        write_weather(folder / "weather", world, _WEATHER_GRID, day, hours)
        _write_boundary(folder / "boundary", world, day, hours)
        if number < days:
            overpass, towers = Overpass.on(world, window), station_targets(world, window)
            values = truth.sample(window, Observations.join([towers, overpass.targets()]))
            overpass.write(folder / "tropomi", values[len(towers) :])
            table = station_table(world, towers, values[: len(towers)], CH4, 2 * PPB)
            table.to_csv(folder / "stations" / f"synthetic_towers_{day}.csv", index=False)
            on_day(day)


class _TrueAtmosphere:
    """The same transport on a mesh twice as fine, with the true weather, inflow and emissions."""

    def __init__(self, world: World, start: np.datetime64) -> None:
        self._world = world
        self._emissions = true_flux(world, "ch4", _TRUE_MESH.grid)[None, ..., None]
        self._concentration = self._background(start)[..., None].astype(np.float32)

    def add(self, release: Release) -> None:
        """Let a new source emit from now on."""
        flux = release.flux(_TRUE_MESH.grid)[None, ..., None]
        self._emissions = (self._emissions + flux).astype(self._emissions.dtype)

    def _background(self, time: np.datetime64) -> Floats:
        mesh = _TRUE_MESH
        pressure = mesh.pressure(mesh.sigma, self._world.surface_pressure(*mesh.grid.centres, time))
        return self._world.background(mesh.grid, pressure, time, true=True) - _REFERENCE

    def sample(self, day: Window, targets: Observations) -> Floats:
        """Advance through a day, and return the true value at each target."""
        mesh, times = _TRUE_MESH, day.start + np.arange(25) * HOUR
        weather = [
            Air.from_weather(self._world.weather(mesh.grid, t, true=True), mesh) for t in times
        ]
        inflow = Inflow.from_fields(times[::3], [self._background(time) for time in times[::3]])
        release = mesh.release_profile(0, 0)[None]
        tracer = Tracer(CH4, _REFERENCE, inflow, self._emissions, release, 1 / (9.1 * YEAR))
        return sample_truth(self._concentration, tracer, mesh, weather, targets)


def write_weather(folder: Path, world: World, grid: Grid, day: date, hours: int) -> None:
    """Write the first ``hours`` of a day's weather as it is told, in ERA5's two files."""
    times = Window.of_day(day).start + np.arange(hours) * HOUR
    told = [world.weather(grid, time, true=False) for time in times]
    names = [name for name, field in vars(told[0]).items() if isinstance(field, Field)]
    folder.mkdir(parents=True, exist_ok=True)
    write_era5(
        folder / f"era5_levels_{day}.nc",
        folder / f"era5_surface_{day}.nc",
        grid=grid,
        times=times,
        pressure=LEVELS,
        **{name: np.stack([getattr(one, name).values for one in told]) for name in names},
    )


def _write_boundary(folder: Path, world: World, day: date, hours: int) -> None:
    times, edges = Window.of_day(day).start + np.arange(0, hours, 3) * HOUR, np.linspace(1, 0, 26)
    pressure = STANDARD_PRESSURE * (edges[1:] + edges[:-1])[:, None, None] / 2
    values = np.stack([world.background(_BOUNDARY_GRID, pressure, t, true=False) for t in times])
    write_boundary(folder, grid=_BOUNDARY_GRID, times=times, sigma_edges=edges, values=values)
