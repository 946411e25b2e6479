"""Small maps of emission, and what an inventory makes of them."""

from datetime import date

import numpy as np
from numpy.testing import assert_allclose

from fluxwatch.adapters.inventory import Inventory
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import CH4

GRID = Grid.from_box(10, 40, 14, 43, 1.0)
DAY = date(2022, 7, 22)
FLUX = {"units": "kg m-2 s-1"}
A, B, C = np.random.default_rng(0).uniform(1e-10, 1e-9, (3, *GRID.shape))
MONTHLY = np.arange(1, 13)[:, None, None] * A
MONTH_STARTS = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])


def on_map(values, **attrs):
    return ("time", "lat", "lon")[-values.ndim :], values, attrs


def times(offsets, units="days since 2022-01-01", **attrs):
    return "time", np.asarray(offsets, dtype=float), {"units": units, **attrs}


def fields(*paths, day=DAY):
    inventory = Inventory(paths, CH4)
    read = {name: field for name, field, _ in inventory.read(inventory.select(day))}
    assert tuple(read) == inventory.sectors
    return read


def assert_fluxes(paths, day=DAY, **expected):
    read = fields(*paths, day=day)
    assert list(read) == sorted(expected)
    for sector, values in expected.items():
        assert_allclose(read[sector].values, values, rtol=1e-5)


def notes(*paths, day=DAY):
    return " ".join(Inventory(paths, CH4).select(day).notes)


def kg_per_second(field):
    return (field.values * field.grid.area).sum()
