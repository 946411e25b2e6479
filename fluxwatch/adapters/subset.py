"""Copying part of a netCDF file, with its layout and attributes as they were."""

from collections.abc import Collection, Mapping
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import read_layout
from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.netcdf import Variable, attribute
from fluxwatch.adapters.zips import open_datasets
from fluxwatch.core.arrays import Bools, Ints
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError


def copy_part(
    variables: Collection[Variable],
    target: netCDF4.Dataset,
    picks: Mapping[str, Ints],
    blank: Bools | None = None,
) -> None:
    """Copy some variables into their own groups, with only the indices picked along some axes.

    Variables that have as many axes as ``blank`` get their fill value where it is true.
    """
    for variable in variables:
        for axis in variable.get_dims():
            if axis.name not in (group := _twin(axis.group(), target)).dimensions:
                group.createDimension(axis.name, len(picks.get(axis.name, axis)))
        labels = variable.__dict__
        copy = _twin(variable.group(), target).createVariable(
            variable.name,
            variable.dtype,
            variable.dimensions,
            compression="zlib"
            if variable.ndim > 1 and np.issubdtype(variable.dtype, np.number)
            else None,
            complevel=1,
            fill_value=labels.pop("_FillValue", None),
        )
        copy.setncatts(labels)
        for one in (variable, copy):
            one.set_auto_maskandscale(False)
        chosen = [picks.get(a.name, np.arange(len(a))) for a in variable.get_dims()]
        if not all(map(len, chosen)):
            continue
        block = variable[tuple(slice(along.min(), along.max() + 1) for along in chosen)]
        values = np.asarray(block)[np.ix_(*(along - along.min() for along in chosen))]
        if blank is not None and blank.ndim == values.ndim:
            values = np.where(blank, copy.get_fill_value(), values)
        copy[...] = values


def _twin(group: netCDF4.Dataset, target: netCDF4.Dataset) -> netCDF4.Dataset:
    return target if group.path == "/" else target.createGroup(group.path)


def trim_maps(
    raw: Path,
    target: Path,
    grid: Grid,
    *,
    names: Collection[str],
    labels: Mapping[str, str] = {},
    file_labels: Mapping[str, str] = {},
    stride: int = 1,
) -> None:
    """Keep some maps around a grid, with their coordinates.

    The maps get ``labels`` as further attributes, and the file gets ``file_labels``.
    """
    with open_datasets(raw) as datasets:
        dataset = next((one for one in datasets if one.variables.keys() >= set(names)), None)
        if dataset is None:
            raise InputError(raw, f"it lacks {' or '.join(names)}", "Check the source's settings")
        layout = read_layout(raw, dataset, dataset[next(iter(names))])
        crop = Crop.around(grid, layout.grid, raw)
        rows, columns = layout.rows[crop.rows], layout.columns[crop.columns]
        picks = dict(zip(layout.dimensions, (rows[::stride], columns[::stride]), strict=True))
        measures = {attribute(dataset[name], "cell_measures").split(" ")[-1] for name in names}
        wanted = [
            variable
            for name, variable in dataset.variables.items()
            if name in (*names, *measures) or not picks.keys() <= set(variable.dimensions)
        ]
        with netCDF4.Dataset(target, "w") as part:
            part.setncatts(dataset.__dict__ | dict(file_labels))
            copy_part(wanted, part, picks)
            for name in names:
                part[name].setncatts(dict(labels))
