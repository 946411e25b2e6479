"""A made-up map of land cover and monthly leaf area."""

from pathlib import Path

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.synthetic.formats.surface import _maps
from fluxwatch.transport.canopy import CLASSES, Land


def write_land(path: Path, grid: Grid, land: Land, season: Floats | float = 1.0) -> None:
    """Write the land on a grid of degrees. Each month's leaf area is scaled by its ``season``."""
    data, is_used = _maps(grid), land.shares.any(axis=(1, 2))
    data.coords["class"] = np.array(CLASSES)[is_used]
    shares = land.shares[is_used].astype("f4")
    data["land_cover_fraction"] = ("class", "lat", "lon"), shares, {"units": "1"}
    months = np.multiply.outer(season * np.ones(12), land.leaf_area).astype("f4")
    data["lai"] = ("month", "lat", "lon"), months, {"units": "m2 m-2"}
    data.to_netcdf(path)
