"""The ensemble's state as a netCDF file, exact to the bit."""

from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import CH4
from fluxwatch.errors import FluxwatchError
from fluxwatch.inversion.ensemble import State

_AXES = {
    "concentration": ("level", "y", "x", "member"),
    "log_factors": ("age", "group", "y", "x", "member"),
    "free_log_factors": ("age", "group", "y", "x", "member"),
    "edge_offsets": ("edge_cell", "member"),
    "terms": ("term", "member"),
    "air_inflation": ("level", "y", "x", "moment"),
    "source_inflation": ("group", "y", "x", "moment"),
}


def write_state(path: Path, state: State) -> None:
    """Write every block, uncompressed: an ensemble is noise to a compressor."""
    with netCDF4.Dataset(path, "w") as dataset:
        dataset.set_fill_off()
        group = dataset.createGroup(CH4.name)
        for name, values in state.blocks().items():
            if not np.isfinite(values.min() + values.max()):
                raise FluxwatchError(
                    f"The ensemble's {name} is no longer finite, so the day was not saved. "
                    "Look for absurd values in the day's inputs with `fluxwatch inspect`."
                )
            for axis, size in zip(_AXES[name], values.shape, strict=True):
                if axis not in group.dimensions:
                    group.createDimension(axis, size)
            group.createVariable(name, values.dtype, _AXES[name], fill_value=False)[...] = values


def read_block(path: Path, name: str, index: int | slice = slice(None)) -> Floats:
    """Read one block, or part of its first axis."""
    with netCDF4.Dataset(path) as dataset:
        dataset.set_auto_mask(False)
        return np.asarray(dataset[f"{CH4.name}/{name}"][index])


def read_state(path: Path) -> State:
    """Read every block."""
    with netCDF4.Dataset(path) as dataset:
        names = list(dataset[CH4.name].variables)
    return State(**{name: read_block(path, name) for name in names})
