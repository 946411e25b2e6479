"""Runs the ozone twin's true atmosphere, and writes what a user would have of it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from shapely.geometry import box

from fluxwatch.adapters.geojson import write_regions
from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.config.roles import ORBITS
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.fields import Field, Weather
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import CO, ISOPRENE_MOLAR_MASS, NMVOC, NOX, OBSERVED, PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.synthetic import ozone_instruments as instruments
from fluxwatch.synthetic.carbon_world import TRUE_HEIGHTS
from fluxwatch.synthetic.formats.cnemc import write_cnemc
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.land import write_land
from fluxwatch.synthetic.formats.waccm import write_waccm
from fluxwatch.synthetic.ozone_world import BOX, CELL_DEGREES, REGIONS, OzoneWorld
from fluxwatch.synthetic.twin import LEAD_DAYS, PLACE_SETTINGS, write_weather
from fluxwatch.synthetic.world import START
from fluxwatch.transport.air import Air
from fluxwatch.transport.canopy import isoprene, soil_no, sun_above
from fluxwatch.transport.chemistry.reactions import CARRIED, EMITTED
from fluxwatch.transport.chemistry.reactor import Reactor
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import STANDARD_PRESSURE, Mesh
from fluxwatch.transport.model import Transport
from fluxwatch.transport.sampling import Sampler

_TRUE_MESH = Mesh(Grid.from_box(*BOX, CELL_DEGREES / 2), layers=20)
_MAPS = Grid.from_box(109.5, 25.5, 119.5, 34.5, 0.1)
_WEATHER_GRID = Grid.from_box(109.25, 25.25, 119.75, 34.75, 0.5)
_BOUNDARY_GRID = Grid.from_box(108.125, 24.125, 121.875, 36.625, 1.25)
_SIGMA = np.linspace(0.99, 0.07, 24)
# The moles of each species in a kg, which are not quite those that the members assume.
_MOLES = {
    "nox": {"NO": 0.87 / NOX.molar_mass, "NO2": 0.13 / NOX.molar_mass},
    "nmvoc": {"FVOC": 0.33 / NMVOC.molar_mass, "SVOC": 0.67 / NMVOC.molar_mass},
    "co": {"CO": 1 / CO.molar_mass},
}
_BIOGENIC = {"nox": ("NO", NOX.molar_mass), "nmvoc": ("ISOP", ISOPRENE_MOLAR_MASS)}

_SETTINGS = (
    PLACE_SETTINGS.replace("regions =", "layers = 12\nregions =")
    + """\
# This world has no weekends, which the default profiles would assume.
[species.nox]
inventory = "inputs/inventory"
mass_as = "NO2"
sectors.ene.weekdays = {week}
sectors.ind.weekdays = {week}
sectors.tro.weekdays = {week}

[species.nmvoc]
inventory = "inputs/inventory"
sectors.ind.weekdays = {week}
sectors.pru_sol.weekdays = {week}
sectors.tro.weekdays = {week}

[species.co]
inventory = "inputs/inventory"
sectors.ind.weekdays = {week}
sectors.rco.weekdays = {week}
sectors.tro.weekdays = {week}

[chemistry]
boundary = "inputs/boundary"
biogenic.land = "inputs/land.nc"

[observations]
tropomi_no2.files = "inputs/tropomi"
tropomi_hcho.files = "inputs/tropomi"
tropomi_co.files = "inputs/tropomi"
stations.files = "inputs/stations/china_sites_*"
stations.site_lists = "inputs/stations/site_lists"

# The air crosses this country in two days. The members are few, so that the demo is quick.
[filter]
members = 28
lag_days = 2
"""
)


def settings_text(world: OzoneWorld, days: int) -> str:
    """Return the twin's ``config.toml``."""
    end = START + timedelta(days - 1)
    return _SETTINGS.format(
        start=START, end=end, seed=world.seed, box=list(BOX), cell=CELL_DEGREES, week=[1] * 7
    )


def true_flux(world: OzoneWorld, gas: str, grid: Grid, days: Sequence[date]) -> Floats:
    """Return the true mean of some days in kg m-2 s-1, that of plants and soils included."""
    fine = _TRUE_MESH.grid
    flux = regrid(
        Field(_MAPS, np.sum(list(world.sources(gas, _MAPS, true=True).values()), 0)), grid
    )
    for day in map(Window.of_day, days if gas in _BIOGENIC else ()):
        weather = [world.weather(fine, time, true=True) for time in _hours(day)]
        mean = _biogenic(world, gas, weather).mean(axis=0)
        flux = flux + regrid(Field(fine, mean), grid) / len(days)
    return flux


def write_inputs(
    folder: Path, world: OzoneWorld, days: int, on_day: Callable[[date], None] = lambda day: None
) -> None:
    """Write ``days`` of inputs in their real formats."""
    for name in ("tropomi", "stations", "boundary"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for gas in REACTIVE:
        for sector, flux in world.sources(gas, _MAPS, true=False).items():
            write_edgar(
                folder / "inventory", sector=sector, year=START.year, grid=_MAPS, flux=flux, gas=gas
            )
    write_land(folder / "land.nc", _MAPS, world.land(_MAPS))
    write_regions(folder / "regions.geojson", {n: box(*edges) for n, edges in REGIONS.items()})

    truth = _TrueAtmosphere(world, Window.of_day(START - timedelta(LEAD_DAYS)).start)
    measured = defaultdict[str, list[Floats]](list)
    for number in range(-LEAD_DAYS, days + 1):
        window = Window.of_day(day := START + timedelta(number))
        if number < 0:
            truth.sample(window, {})
            continue
        # The last day ends on the first instant of the day after it.
        hours = 24 if number < days else 1
        write_weather(folder / "weather", world, _WEATHER_GRID, day, hours)
        write_boundary(folder / "boundary", world, _BOUNDARY_GRID, _hours(window)[:hours:6])
        if number < days:
            for name, values in _observe(folder / "tropomi", world, truth, window).items():
                measured[name].append(values)
            on_day(day)
    lon, lat = world.monitors
    sites = [f"{1001 + number}A" for number in range(lon.size)]
    ends = Window.of_day(START).start + np.arange(1, 24 * days + 1) * HOUR
    series = {name: np.concatenate(parts) for name, parts in measured.items()}
    write_cnemc(folder / "stations", sites, lon, lat, ends, series)


def write_boundary(folder: Path, world: OzoneWorld, grid: Grid, times: Times) -> None:
    """Write the air from outside as it is told."""
    pressure = STANDARD_PRESSURE * _SIGMA[:, None, None]
    told = [world.mixture(grid, pressure, time, true=False) for time in times]
    species = {name: np.stack([one[name] for one in told]) for name in CARRIED}
    write_waccm(folder, grid=grid, times=times, sigma=_SIGMA, species=species)


def _observe(
    folder: Path, world: OzoneWorld, truth: _TrueAtmosphere, day: Window
) -> dict[str, Floats]:
    """Write a day's orbits, and return what the monitors read."""
    orbit, monitors = instruments.overpass(world, day), instruments.monitor_targets(world, day)
    roles = {OBSERVED[gas].name: role for role, gas in ORBITS.items() if gas in REACTIVE}
    targets = {
        name: Observations.join([monitors, instruments.pixel_targets(orbit, role)])
        for name, role in roles.items()
    }
    values = truth.sample(day, targets | {"o3": monitors})
    for name, role in roles.items():
        instruments.write_orbit(folder, orbit, role, values[name][len(monitors) :])
    return {
        name: instruments.readings(world, day, name, values[name][: len(monitors)])
        for name in ("no2", "co", "o3")
    }


def _hours(day: Window) -> Times:
    return day.start + np.arange(25) * HOUR


def _biogenic(world: OzoneWorld, gas: str, weather: Sequence[Weather]) -> Floats:
    """Return the true flux ``[hour, y, x]`` on the true mesh."""
    grid = _TRUE_MESH.grid
    kelvin = np.stack(
        [one.surface_temperature.values for one in weather if one.surface_temperature]
    )
    land, kelvin = world.land(grid), (kelvin[1:] + kelvin[:-1]) / 2
    if gas == "nox":
        flux = soil_no(land, kelvin)
    else:
        light = np.stack([one.sunlight.values for one in weather[1:] if one.sunlight])
        above = sun_above(Window(weather[0].time, weather[-1].time), grid)
        flux = isoprene(land, kelvin, light, above)
    return flux * world.biogenic_factor(gas, grid)


class _TrueAtmosphere:
    """The same model on a mesh twice as fine, with the true weather, inflow, fluxes and rates."""

    def __init__(self, world: OzoneWorld, start: np.datetime64) -> None:
        self._world, self._heights = world, [(0.0, 0.0), *TRUE_HEIGHTS.values()]
        self._steady = {
            (gas, sector): regrid(Field(_MAPS, flux), _TRUE_MESH.grid)
            for gas in REACTIVE
            for sector, flux in world.sources(gas, _MAPS, true=True).items()
        }
        first = self._outside(start)
        self._air = (np.stack([first[n] for n in CARRIED], -1)[..., None] / PPB).astype(np.float32)

    def _outside(self, time: np.datetime64) -> dict[str, Floats]:
        mesh = _TRUE_MESH
        pressure = mesh.pressure(mesh.sigma, self._world.surface_pressure(*mesh.grid.centres, time))
        return self._world.mixture(mesh.grid, pressure, time, true=True)

    def _emissions(self, weather: Sequence[Weather]) -> Callable[[Window], Floats]:
        world, grid = self._world, _TRUE_MESH.grid
        biogenic = {gas: _biogenic(world, gas, weather) for gas in _BIOGENIC}

        def emissions(hour: Window) -> Floats:
            flux = np.zeros((len(self._heights), *grid.shape, len(EMITTED)))
            for (gas, sector), mean in self._steady.items():
                kind = self._heights.index(TRUE_HEIGHTS.get(sector, self._heights[0]))
                mass = mean * world.by_hour(sector, hour.middle, grid.centres[0])
                for name, moles in _MOLES[gas].items():
                    flux[kind, ..., EMITTED.index(name)] += moles * mass
            for gas, (name, molar_mass) in _BIOGENIC.items():
                mass = biogenic[gas][(hour.start - weather[0].time) // HOUR]
                flux[0, ..., EMITTED.index(name)] += mass / molar_mass
            return flux[..., None]

        return emissions

    def sample(self, day: Window, targets: Mapping[str, Observations]) -> dict[str, Floats]:
        """Advance through a day, and return each species' true value at its targets."""
        mesh, times = _TRUE_MESH, _hours(day)
        weather = [self._world.weather(mesh.grid, time, true=True) for time in times]
        airs = [Air.from_weather(one, mesh, reacts=True) for one in weather]
        outside = [self._outside(time) for time in times[::6]]
        inflows = {n: Inflow.from_fields(times[::6], [one[n] for one in outside]) for n in CARRIED}
        (table, factors, aerosol), land = self._world.chemistry, np.ones(mesh.grid.shape)
        samplers = {n: Sampler(seen, mesh, day, 0.0, 1, unit=PPB) for n, seen in targets.items()}
        Reactor(Transport(mesh), airs, land, aerosol, factors, table=table).run(
            self._air,
            inflows,
            self._emissions(weather),
            np.stack([mesh.release_profile(*pair) for pair in self._heights]),
            {name.upper(): sampler for name, sampler in samplers.items()},
        )
        return {name: sampler.equivalents[:, 0] for name, sampler in samplers.items()}
