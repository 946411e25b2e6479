"""A synthetic day of NOx, NMVOC and CO on 225 x 165 x 16 cells with 50 members.

It has no peer. The day is timed as ``check`` does it: read, run with a full lag, saved, and
published twice. The observations have plausible values, and owe nothing to the emissions.
"""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.day import AROUND, PLACE, swaths
from benchmarks.timing import Result
from fluxwatch.config import load_settings
from fluxwatch.config.roles import Role
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.jobs.cost import costs
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.sample_days import sample_days
from fluxwatch.processes import peak_memory
from fluxwatch.synthetic.formats.cnemc import write_cnemc
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.land import write_land
from fluxwatch.synthetic.formats.tropomi_columns import write_column_orbit
from fluxwatch.synthetic.ozone_world import OzoneWorld
from fluxwatch.synthetic.twin import write_weather
from fluxwatch.synthetic.waves import Waves
from fluxwatch.synthetic.world import START, kilometres

SETTINGS = f"""{PLACE}\
species.nox = {{inventory = "inventory", mass_as = "NO2"}}
species.nmvoc.inventory = "inventory"
species.co.inventory = "inventory"
chemistry.biogenic.land = "land.nc"

[observations]
tropomi_no2.files = "tropomi"
tropomi_hcho.files = "tropomi"
tropomi_co.files = "tropomi"
stations = {{files = "stations/*.csv", site_lists = "stations/site_lists"}}
"""
_FLUXES = {"nox": 6e-12, "nmvoc": 8e-12, "co": 4e-11}  # kg m-2 s-1 a sector: about China's mean
_COLUMNS: dict[Role, float] = {"tropomi_no2": 2e-5, "tropomi_hcho": 1e-4, "tropomi_co": 0.033}
_SITES, _PPB = 1700, {"no2": 3, "co": 150, "o3": 50}


def write_inputs(folder: Path) -> None:
    """Write the weather, four sectors, three orbits of each product, and the monitors' day."""
    rng, world = np.random.default_rng(0), OzoneWorld(0)
    (folder / "config.toml").write_text(SETTINGS)
    for gas, typical in _FLUXES.items():
        for sector in ("ENE", "IND", "RCO", "TRO"):
            flux = typical * np.exp(Waves.draw(rng, (200, 2000))(*kilometres(*AROUND.centres)))
            write_edgar(
                folder / "inventory",
                sector=sector,
                year=START.year,
                grid=AROUND,
                flux=flux,
                gas=gas,
            )
    write_land(folder / "land.nc", AROUND, world.land(AROUND))
    for number, hours in enumerate([24, 1]):
        write_weather(folder / "weather", world, AROUND, START + timedelta(number), hours)
    (folder / "tropomi").mkdir()
    for geometry, clear in swaths(rng, 1):
        for role, column in _COLUMNS.items():
            write_column_orbit(
                folder / "tropomi", role, **geometry, column=np.where(clear, column, np.nan),
                precision=0.2 * column, qa=1.0 * clear, surface_pressure=970e2,
            )  # fmt: skip
    lon, lat = rng.uniform((66, 22), (90, 45), (_SITES, 2)).T
    values = {name: PPB * ppb * rng.lognormal(0, 0.3, (24, _SITES)) for name, ppb in _PPB.items()}
    ends = Window.of_day(START).start + np.arange(1, 25) * HOUR
    write_cnemc(
        folder / "stations", [f"{1001 + n}A" for n in range(_SITES)], lon, lat, ends, values
    )


def run() -> Result:
    """Give the wall time, and the peak memory of this process and of its reader."""
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name))
        domain = Domain(load_settings(Path(name, "config.toml")))
        with sample_days(domain, datetime.now(UTC), lambda *_: None) as sampler:
            (day,) = sampler.days(START, 1)
            cost = costs(domain, day, sampler.scratch, sampler.reader, sampler.seconds)
    return {
        "seconds": cost["seconds"],
        "peak_gigabytes": peak_memory() / 1e9,
        "reader_peak_gigabytes": (cost["memory_bytes"] - peak_memory()) / 1e9,
        "observations": sum(len(one) for window in day.observations for one in window.values()),
    }
