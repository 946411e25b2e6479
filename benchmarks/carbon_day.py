"""A synthetic day of both gases on 97 x 136 x 16 cells of 9 km, with 20 members.

It has no peer. The inputs are the carbon twin's, on maps wide enough for that grid. The timed day
is the first with a full lag, and runs from files to products in a fresh process.
"""

import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.day import time_day
from benchmarks.rig import rewrite
from benchmarks.timing import Result
from fluxwatch.core.grid import Grid
from fluxwatch.jobs.demo import write_demo
from fluxwatch.synthetic.carbon_twin import write_boundary
from fluxwatch.synthetic.carbon_world import CarbonWorld
from fluxwatch.synthetic.formats.surface import write_vegetation
from fluxwatch.synthetic.twin import write_weather
from fluxwatch.synthetic.world import START

DAYS = 7
AROUND = Grid.from_box(120, 29, 135, 45, 0.25)
CHANGES = {
    "domain.bbox": None,
    "domain.lambert": {
        "centre": [127.5, 37],
        "cells": [97, 136],
        "cell_km": 9,
        "parallels": [30, 60],
    },
    "filter": {"members": 20, "inflation": {"kind": "gaussian"}},
}


def run() -> Result:
    """Time the last day."""
    with tempfile.TemporaryDirectory() as name:
        config, inputs = write_demo(Path(name), world := CarbonWorld(0), DAYS), Path(name, "inputs")
        write_vegetation(inputs / "vegetation.nc", AROUND, world.vegetation(AROUND))
        for number, hours in enumerate([24] * DAYS + [1]):
            write_weather(inputs / "weather", world, AROUND, START + timedelta(number), hours)
            write_boundary(inputs / "boundary", world, AROUND, START + timedelta(number), hours)
        rewrite(config, config.read_text(), CHANGES)
        return time_day(config.parent, START + timedelta(DAYS - 1))
