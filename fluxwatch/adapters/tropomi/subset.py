"""Cutting a granule down to what a domain reads of it. The observations stay the same."""

from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.netcdf import REPLACE
from fluxwatch.adapters.pixels import inside
from fluxwatch.adapters.subset import copy_part
from fluxwatch.adapters.tropomi import methane
from fluxwatch.adapters.tropomi.granule import Granule, rows_around
from fluxwatch.adapters.tropomi.names import role_by_name
from fluxwatch.adapters.tropomi.retrievals import RETRIEVALS
from fluxwatch.adapters.tropomi.stripes import MARGIN
from fluxwatch.adapters.zips import open_datasets
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError


def subset_name(name: str) -> str:
    """Name a granule's subset, as NASA's archive does."""
    return f"{name.removesuffix('.nc')}.SUB.nc4"


def trim_orbit(raw: Path, target: Path, grid: Grid) -> None:
    """Keep the rows over a grid; or one row, to show that the orbit came and missed it."""
    names: tuple[str, ...] = methane.VARIABLES
    margin = MARGIN
    if (role := role_by_name(raw)) in RETRIEVALS:
        names, margin = RETRIEVALS[role].variables, 0  # only methane is destriped
    with open_datasets(raw) as datasets, netCDF4.Dataset(target, "w") as part:
        if not datasets:
            raise InputError(raw, "its zip holds no netCDF file", REPLACE)
        granule = Granule(raw, datasets[0])
        wanted = inside(grid, granule.read("longitude"), granule.read("latitude"))
        rows = np.arange(len(wanted))
        if not wanted.any():
            rows = rows[:1]
        else:
            rows = rows[rows_around(wanted, margin) if granule.is_swath else wanted]
        part.setncatts(datasets[0].__dict__)
        kept = [granule.variables[name] for name in names if name in granule.variables]
        # Profiles are most of a file, and beyond the domain not even destriping needs them.
        copy_part(
            kept,
            part,
            {"scanline" if granule.is_swath else "nobs": rows},
            blank=~wanted[None, rows, ..., None] if granule.is_swath else None,
        )
