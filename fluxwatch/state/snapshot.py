"""The ensemble's state as a netCDF file, exact to the bit."""

from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.errors import FluxwatchError
from fluxwatch.inversion.ensemble import Ensemble, State

_AXES = {
    "concentration": ("level", "y", "x", "member"),
    "log_factors": ("age", "group", "y", "x", "member"),
    "free_log_factors": ("age", "group", "y", "x", "member"),
    "edge_offsets": ("edge_cell", "member"),
    "terms": ("term", "member"),
    "tags": ("level", "y", "x", "tag"),
    "family": ("species", "level", "y", "x", "member"),
    "family_tags": ("species", "level", "y", "x", "tag"),
    "hours": ("hour", "y", "x", "tag"),
    "pathways": ("span", "pathway", "y", "x", "tag"),
    "failures": ("y", "x"),
    "air_inflation": ("level", "y", "x", "moment"),
    "source_inflation": ("group", "y", "x", "moment"),
}


def write_state(path: Path, ensemble: Ensemble) -> None:
    """Write each gas's blocks in its own group, uncompressed: they are noise to a compressor."""
    with netCDF4.Dataset(path, "w") as dataset:
        dataset.set_fill_off()
        for gas, state in ensemble.items():
            group = dataset.createGroup(gas)
            for name, values in state.blocks().items():
                _write_block(group, name, values)


def _write_block(group: netCDF4.Group, name: str, values: Floats) -> None:
    if not np.isfinite(values.min(initial=0) + values.max(initial=0)):
        raise FluxwatchError(
            f"The ensemble's {name} is no longer finite for {group.name.upper()}, so the day was "
            "not saved. Look for absurd values in the day's inputs with `fluxwatch inspect`."
        )
    for axis, size in zip(_AXES[name], values.shape, strict=True):
        if axis not in group.dimensions:
            group.createDimension(axis, size)
    group.createVariable(name, values.dtype, _AXES[name], fill_value=False)[...] = values


def read_block(path: Path, gas: str, name: str, index: int | slice = slice(None)) -> Floats:
    """Read one block, or part of its first axis."""
    with netCDF4.Dataset(path) as dataset:
        dataset.set_auto_mask(False)
        return np.asarray(dataset[f"{gas}/{name}"][index])


def read_state(path: Path) -> Ensemble:
    """Read every block."""
    with netCDF4.Dataset(path) as dataset:
        names = {gas: list(group.variables) for gas, group in dataset.groups.items()}
    return {
        gas: State(**{name: read_block(path, gas, name) for name in blocks})
        for gas, blocks in names.items()
    }
