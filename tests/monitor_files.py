"""Settings and files for the tests of air-quality stations."""

import numpy as np

from benchmarks.rig import rewrite
from fluxwatch.core.windows import HOUR
from fluxwatch.synthetic.formats.cnemc import write_cnemc

REACTING = """start = 2024-06-01
domain.bbox = [115, 38, 118, 41]
domain.cell_degrees = 0.5
weather.files = "none"
species.nox.inventory = "none"
species.nmvoc.inventory = "none"
species.co.inventory = "none"
chemistry.biogenic.fluxes = "none"
downloads.pause_seconds = 0
"""
LEVELS = {"no2": 20e-9, "o3": 40e-9, "co": 500e-9}


def reacting(folder, changes=()):
    return rewrite(folder / "config.toml", REACTING, dict(changes))


def network(folder, places, first="2024-05-31T16", hours=48, edit=None):
    """Write sites 1001A and on, whose values rise with their number and with the hour."""
    ends = np.datetime64(first, "ms") + np.arange(hours) * HOUR
    shape = np.outer(1 + np.arange(hours) % 24 / 24, 1 + np.arange(len(places)) / 2)
    values = {name: level * shape for name, level in LEVELS.items()}
    if edit:
        edit(values)
    codes = [f"{1001 + n}A" for n in range(len(places))]
    return write_cnemc(folder, codes, *np.transpose(places), ends, values)
