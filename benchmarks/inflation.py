"""What adaptive inflation adds to an analysis: 97 x 136 x 16 cells of 9 km, and 20 members.

The forecast is made up, so that only the analysis is timed. It has four source groups.
"""

from copy import deepcopy
from dataclasses import replace
from functools import partial

import numba
import numpy as np

from benchmarks.timing import Result, cpu_seconds
from fluxwatch.config import Settings
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import UNLISTED
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.drivers import Samples
from fluxwatch.inversion.ensemble import Prior
from fluxwatch.inversion.window import run_window
from fluxwatch.transport.mesh import Mesh

MEMBERS, SITES, HOURS = 20, (3, 100), 6
START = np.datetime64("2024-06-01", "ms")
PROJECTION = "+proj=lcc +lat_1=30 +lat_2=60 +lon_0=127 +R=6370000"
KINDS = {
    "none": None,
    "gaussian": {"kind": "gaussian"},
    "inverse_gamma": {"kind": "inverse-gamma"},
    "posterior": {"stage": "posterior"},
}


def _seconds(sites: int, inflation: dict[str, str] | None) -> float:
    """Time a window when the lag is full, with hourly samples from some sites."""
    rng, size = np.random.default_rng(0), sites * HOURS
    mesh = Mesh(Grid.from_centre(PROJECTION, (127, 36), (97, 136), 9e3))
    table = {"start": "2024-06-01", "domain": {"bbox": (120, 30, 135, 42)}}
    own = {"filter": {"members": MEMBERS, "inflation": inflation}}
    prior = Prior(Settings.model_validate(table | own), mesh, "ch4", ("a", "b", "c", UNLISTED))
    state = prior.draw(START, {prior.name: np.zeros(mesh.shape)})
    for day in range(1, prior.settings.filter.lag_days + 1):
        state = prior.next_day(state, START + 24 * day * HOUR)
    state.concentration[:] = rng.normal(0, 20 * PPB, state.concentration.shape)

    window = Window(start := START + 24 * day * HOUR, start + HOURS * HOUR)
    cells, times = rng.choice(mesh.grid.size, sites).repeat(HOURS), np.arange(size) % HOURS * HOUR
    lon, lat = (one.ravel()[cells] for one in mesh.grid.centres)
    seen = Observations.at_points(
        dataset=np.full(size, "made up"), site=cells.astype(str), lon=lon, lat=lat,
        height=np.full(size, 50.0), start=start + times, end=start + times,
        value=rng.normal(1900 * PPB, 30 * PPB, size), error=np.full(size, 2 * PPB),
    )  # fmt: skip
    equivalents, one = rng.normal(1900 * PPB, 20 * PPB, (size, MEMBERS)), np.ones(size)
    samples = Samples(equivalents, one, 0 * one, 1900 * PPB * one, np.ones((size, 3)))

    def forecast(*_: object) -> dict[str, Samples]:
        return {"ch4": replace(samples, equivalents=equivalents.copy())}

    inputs = window, {"ch4": seen}, forecast, {"ch4": prior}
    ensemble = run_window({"ch4": state}, *inputs)[0]
    return min(cpu_seconds(partial(run_window, deepcopy(ensemble), *inputs)) for _ in range(5))


def run() -> Result:
    """Give an analysis's CPU time without inflation, and the share that each kind adds."""
    numba.set_num_threads(1)
    result: Result = {}
    for sites in SITES:
        plain, *others = (_seconds(sites, inflation) for inflation in KINDS.values())
        result[f"{sites}_sites_seconds"] = plain
        for name, seconds in zip(list(KINDS)[1:], others, strict=True):
            result[f"{sites}_sites_{name}_adds"] = seconds / plain - 1
    return result
