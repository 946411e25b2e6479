"""A whole synthetic day on 225 x 165 x 16 cells with 50 members, from files to products.

It has no peer. The seventh day is timed, when the lag is full and a final version is published too,
in a fresh process that resumes from a checkpoint.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import Result
from fluxwatch.core.arrays import Bools
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.products.published import read_facts
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.formats.tropomi import write_tropomi
from fluxwatch.synthetic.twin import write_weather
from fluxwatch.synthetic.waves import Waves
from fluxwatch.synthetic.world import START, World, climatology, kilometres

PLACE = f"""\
start = {START}
synthetic = true
domain.lambert = {{centre = [66, 35], cells = [225, 165], cell_km = 27, parallels = [25, 45]}}
weather.files = "weather"
"""
SETTINGS = f"""{PLACE}\
species.ch4.inventory = "inventory"
observations.tropomi_ch4.files = "tropomi"
"""
DAYS = 7
AROUND = Grid.from_box(15, 7, 117, 59, 0.5)


def write_inputs(folder: Path) -> None:
    """Write the weather, four sectors, and three orbits a day that are half cloud."""
    rng, world = np.random.default_rng(0), World(0)
    (folder / "config.toml").write_text(SETTINGS)
    for sector in ("PRO_COAL", "ENF", "SWD_LDF", "ENE"):
        flux = 2e-11 * np.exp(Waves.draw(rng, (200, 2000))(*kilometres(*AROUND.centres)))
        write_edgar(folder / "inventory", sector=sector, year=START.year, grid=AROUND, flux=flux)
    for number, hours in enumerate([24] * DAYS + [1]):
        write_weather(folder / "weather", world, AROUND, START + timedelta(number), hours)
    (folder / "tropomi").mkdir()
    prior = climatology(np.linspace(930e2, 40e2, 12))
    for geometry, clear in swaths(rng, DAYS):
        write_tropomi(
            folder / "tropomi",
            **geometry,
            value=np.where(clear, prior.mean() + rng.normal(0, 10 * PPB, clear.shape), np.nan),
            qa=1.0 * clear,
            albedo=0.2,
            surface_pressure=970e2,
            kernel=np.ones(12),
            prior_profile=prior,
        )


def swaths(rng: np.random.Generator, days: int) -> Iterator[tuple[dict[str, Any], Bools]]:
    """Yield each orbit as the writers take it, and which of its pixels are clear."""
    for orbit in range(3 * days):
        west, day = 78 - 23 * (orbit % 3), Window.of_day(START + timedelta(orbit // 3))
        swath = Grid(np.linspace(west, west + 23, 216), np.linspace(10, 58, 801))
        (lon, lat), (corner_lon, corner_lat) = swath.centres, swath.corners
        start = day.start + 7 * HOUR + np.timedelta64(101 * (orbit % 3), "m")
        times = start + np.arange(800) * np.timedelta64(1, "s")
        places = {"lon": lon, "lat": lat, "corner_lon": corner_lon, "corner_lat": corner_lat}
        clear = Waves.draw(rng, (100, 3000))(*kilometres(lon, lat)) < 0
        yield {"orbit": orbit + 1, "times": times, **places}, clear


def time_day(folder: Path, day: date) -> Result:
    """Measure the wall time, CPU time and peak memory of ``fluxwatch run`` for one more day."""
    for until in (day - timedelta(1), day):
        started = time.perf_counter()
        command = [sys.executable, "-m", "fluxwatch", "run", "--until", str(until)]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as child:
            usage = os.wait4(child.pid, 0)[2]
    return {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_gigabytes": usage.ru_maxrss * 1024 / 1e9,
        "observations": read_facts(folder / f"products/{day}/v1")["observations"]["assimilated"],
    }


def run() -> Result:
    """Time the last day."""
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name))
        return time_day(Path(name), START + timedelta(DAYS - 1))
