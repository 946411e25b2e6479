"""The axes of an emission variable besides y and x: time, sector, height and ensemble."""

import re
from datetime import date
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.inventory import calendar
from fluxwatch.adapters.inventory.carbon import SEA_FLUX, SEAFLUX_AXES
from fluxwatch.adapters.inventory.names import split_at_date
from fluxwatch.adapters.netcdf import Variable, attribute, numbers
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError

_SECTOR = re.compile(r"(?i)sector|categor|source")
_VERTICAL = re.compile(r"(?i)z|lev(el)?s?|layers?|vertical|height|alt(itude)?")


def stated_period(path: Path, variable: Variable) -> Window:
    """Return the year or month that a variable's attribute or its file's name gives, if any."""
    year, month, _ = split_at_date(path)
    if re.fullmatch(r"(19|20)\d\d", stated := attribute(variable, "year")):
        year = int(stated)
    first = date(year or calendar.UNDATED, month or 1, 1)
    return calendar.whole("month" if month else "year", first)


def read_time(
    path: Path, dataset: netCDF4.Dataset, variable: Variable
) -> tuple[str | None, list[Window]]:
    """Return the name of the time axis, and each step's period; none if there are no dates."""
    times = [
        time
        for time in dataset.variables.values()
        if " since " in attribute(time, "units")
        and time.ndim <= 1
        and set(time.dimensions) <= set(variable.dimensions)
    ]
    if not times:
        if "month" in variable.dimensions and len(dataset.dimensions["month"]) == 12:
            year = calendar.year_of(stated_period(path, variable))
            return "month", [calendar.whole("month", date(year, m, 1)) for m in range(1, 13)]
        return None, []

    time = max(times, key=lambda time: time.size)
    bounds = dataset.variables.get(attribute(time, "bounds") or f"{time.name}_bounds")
    try:
        periods = calendar.decode(
            numbers(time).ravel(),
            None if bounds is None else numbers(bounds).reshape(time.size, 2),
            attribute(time, "units"),
            attribute(time, "calendar").lower() or "standard",
        )
    except (ValueError, OverflowError) as error:
        cause = f"its times cannot be read ({error})"
        raise InputError(path, cause, f"Correct {time.name!r} and its units") from error
    return next(iter(time.dimensions), None), periods


def sector_labels(dataset: netCDF4.Dataset, axis: str) -> list[str]:
    """Return the sectors along an axis, or nothing if it is no axis of sectors."""
    if not _SECTOR.search(axis):
        return []
    for variable in dataset.variables.values():
        if variable.dimensions[:1] == (axis,) and np.dtype(variable.dtype).kind in "SU":
            text = variable[:]
            return [str(label) for label in (netCDF4.chartostring(text) if text.ndim > 1 else text)]
    size = len(dataset.dimensions[axis])
    if axis in dataset.variables:
        # CF lists flag meanings, and CEDS writes "0: Agriculture; 1: Energy".
        labels = attribute(dataset[axis], "flag_meanings").split()
        labels = labels or re.findall(r"\d+: *([^;]+)", attribute(dataset[axis], "ids"))
        if len(labels) == size:
            return labels
    return [f"part_{index}" for index in range(size)] if size > 1 else []


def ensemble_axes(variable: Variable) -> tuple[str, ...]:
    """Return the axes of rival estimates: the models of WetCHARTs, and those of SeaFlux."""
    known = ("model", *(SEAFLUX_AXES if variable.name == SEA_FLUX else ()))
    return tuple(axis for axis in variable.dimensions if axis in known)


def is_vertical(dataset: netCDF4.Dataset, axis: str) -> bool:
    """Say whether an axis counts layers of air."""
    if _VERTICAL.fullmatch(axis):
        return True
    coordinate = dataset.variables.get(axis)
    return coordinate is not None and (
        attribute(coordinate, "axis") == "Z" or bool(attribute(coordinate, "positive"))
    )
