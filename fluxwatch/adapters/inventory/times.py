"""TIMES: maps of how fossil CO2 varies through the day and the week (Nassar et al. 2013).

The hours are UTC, but the weekdays are each place's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters import netcdf
from fluxwatch.adapters.cf_grid import horizontal_axes, read_layout
from fluxwatch.adapters.inventory.coverage import coverage_notes
from fluxwatch.adapters.netcdf import Variable, attribute, is_netcdf, numbers, open_netcdf
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid, wrap_longitude
from fluxwatch.core.regrid import regrid
from fluxwatch.errors import InputError

_DIURNAL, _WEEKLY = "diurnal_scale_factors", "weekly_scale_factors"
_STEPS = {_DIURNAL: 24, _WEEKLY: 7}
_AS_PUBLISHED = "Use the files of TIMES as its authors or HEMCO publish them"


@dataclass(frozen=True)
class _Cycle:
    grid: Grid
    factors: Floats  # [hour from midnight or weekday from Monday, y, x], NaN where there is none


def read_times(paths: Sequence[Path], grid: Grid) -> Floats:
    """Return factors ``[UTC weekday from Monday, UTC hour, y, x]`` that average one in each cell.

    A cycle that no file gives is flat, and so is a cell that has no factors.
    """
    cycles = {name: np.ones((steps, *grid.shape)) for name, steps in _STEPS.items()}
    givers: dict[str, Path] = {}
    for path in sorted(set(paths)):
        if not (found := _read(path)):
            raise InputError(path, f"it holds neither {_DIURNAL} nor {_WEEKLY}", _AS_PUBLISHED)
        for name, cycle in found.items():
            if givers.setdefault(name, path) != path:
                raise InputError(path, f"it holds {name}, and so does {givers[name]}", "Keep one")
            if coverage_notes(path, cycle.grid, grid, name):
                raise InputError(path, "it covers only part of the domain", _AS_PUBLISHED)
            steps = (Field(cycle.grid, np.nan_to_num(step, nan=1.0)) for step in cycle.factors)
            moved = np.stack([regrid(step, grid) for step in steps])
            cycles[name] = np.where(moved.any(axis=0), moved, 1.0)

    ahead = np.rint(wrap_longitude(grid.centres[0]) / 15).astype(int)  # hours, by the sun
    local_day = (np.arange(7 * 24)[:, None, None] + ahead) // 24 % 7
    weekly = np.take_along_axis(cycles[_WEEKLY], local_day, axis=0).reshape(7, 24, *grid.shape)
    factors = weekly * cycles[_DIURNAL]
    return np.asarray(factors / factors.mean(axis=(0, 1)))


def summarise(path: Path) -> Summary | None:
    """Describe a file's factors, or return None if it has none."""
    if not (is_netcdf(path) and (cycles := _read(path))):
        return None
    kept, lacking, total, means = 0, 0, 0.0, {}
    for name, cycle in cycles.items():
        counts, sums = np.isfinite(cycle.factors).sum((1, 2)), np.nansum(cycle.factors, (1, 2))
        kept, total = kept + int(counts.sum()), total + float(sums.sum())
        lacking += cycle.factors.size - int(counts.sum())
        key = "means_by_utc_hour" if name == _DIURNAL else "means_from_monday"
        means[key] = (sums / counts.clip(min=1)).round(4).tolist()
    rejected = {"missing_value": lacking} if lacking else {}
    return Summary("TIMES", kept, rejected, total / kept if kept else None, "1", means)


def _read(path: Path) -> dict[str, _Cycle]:
    with open_netcdf(path) as dataset:
        held = _STEPS.keys() & dataset.variables.keys()
        return {name: _cycle(path, dataset, dataset[name]) for name in sorted(held)}


def _cycle(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> _Cycle:
    steps, shape = _STEPS[variable.name], variable.shape
    if variable.ndim == 3 and horizontal_axes(dataset, variable):
        layout = read_layout(path, dataset, variable)
        grid, factors = layout.grid, layout.arrange(numbers(variable), variable.dimensions)
        [axis] = set(variable.dimensions) - set(layout.dimensions)
    elif variable.ndim == 3 and shape[1] == 2 * shape[0]:
        # The authors' files have no coordinates: they are the globe, from its south-west corner.
        grid, axis = Grid.from_box(-180, -90, 180, 90, 180 / shape[0]), variable.dimensions[2]
        factors = np.moveaxis(numbers(variable), 2, 0)
    else:
        raise InputError(path, f"{variable.name!r} is no series of maps", _AS_PUBLISHED)
    if len(factors) != steps:
        cause = f"{variable.name!r} has {len(factors)} steps, not {steps}"
        raise InputError(path, cause, _AS_PUBLISHED)
    if (factors < 0).any() or (factors > 1000).any():
        cause = f"{variable.name!r} has negative or huge values"
        raise InputError(path, cause, "Declare its _FillValue")
    time = dataset.variables.get(axis)
    if variable.name == _WEEKLY and time is not None and " since " in attribute(time, "units"):
        # HEMCO's week begins on 1 January 2006, a Sunday.
        first = netcdf.read_times(path, time, _AS_PUBLISHED)[0].item()
        factors = np.roll(factors, first.weekday(), axis=0)
    return _Cycle(grid, factors)
