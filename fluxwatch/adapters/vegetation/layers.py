"""Listing the maps in a vegetation file, and reading one of them."""

import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.inventory.names import split_at_date
from fluxwatch.adapters.netcdf import Variable, attribute, numbers, open_netcdf, read_times
from fluxwatch.adapters.vegetation.placing import Footprint, Place, place_of, read_cells
from fluxwatch.core.arrays import Floats
from fluxwatch.errors import InputError
from fluxwatch.transport.biosphere import CLASSES

FRACTION, INDICES = "fraction", ("evi", "lswi")

_QUANTITIES = {
    **dict.fromkeys(("vegetation_fraction", "vegetation_fraction_map", "vegfra_vprm"), FRACTION),
    **{index + end: index + end for index in INDICES for end in ("", "_min", "_max")},
}
_ROUNDING = 0.02  # by which fractions may add up to more than one
_OUTLIERS = 0.05  # the share of an index beyond -1 to 1 that snow and cloud can explain
_DATE_IT = "Give it a time axis with CF units"


@dataclass(frozen=True)
class Layer:
    """One quantity at one time."""

    path: Path
    variable: str
    quantity: str  # a field of ``Vegetation``
    day: date | None
    step: tuple[tuple[str, int], ...]  # the time axis and the index along it, if there is one
    class_axis: str | None = field(compare=False)
    classes: list[int] = field(compare=False)  # where along that axis each of ``CLASSES`` is
    place: Place = field(compare=False, repr=False)


def holds_vegetation(dataset: netCDF4.Dataset) -> bool:
    """Say whether a file has any of VPRM's maps."""
    return any(name.lower() in _QUANTITIES for name in dataset.variables)


def scan(path: Path) -> list[Layer]:
    """List a file's layers without reading them."""
    with open_netcdf(path) as dataset:
        if not holds_vegetation(dataset):
            cause = "it holds no vegetation_fraction, evi or lswi"
            raise InputError(path, cause, "Rename its variables, or leave it out")
        maps = (one for one in dataset.variables.values() if one.name.lower() in _QUANTITIES)
        return [layer for variable in maps for layer in _layers(path, dataset, variable)]


def read_layer(layer: Layer, under: Footprint | None = None) -> Floats:
    """Return ``[class, cell]`` for the cells ``under`` the domain, or all; NaN marks a gap."""
    with open_netcdf(layer.path) as dataset:
        variable = dataset[layer.variable]
        values = read_cells(variable, layer.place, dict(layer.step), under)
        unit = attribute(variable, "units").lower()
    values = values[layer.classes] if layer.class_axis else values[None]
    values = values * (0.01 if unit in ("%", "percent") else 1.0)
    return np.broadcast_to(_checked(layer, values), (len(CLASSES), values.shape[1]))


def _checked(layer: Layer, values: Floats) -> Floats:
    is_outlier = np.abs(values) > 1.001
    if layer.quantity == FRACTION:
        is_wrong = (values < -1e-3).any() or np.nansum(values, axis=0).max() > 1 + _ROUNDING
        expected, values = "shares of a cell that add up to one at most", values.clip(0, 1)
    else:
        is_wrong = is_outlier.sum() > _OUTLIERS * np.count_nonzero(np.nan_to_num(values))
        expected, values = "between -1 and 1", np.where(is_outlier, np.nan, values)
    if is_wrong:
        cause = f"the values of {layer.variable!r} are not {expected}"
        raise InputError(layer.path, cause, "Declare its scale_factor, _FillValue or units of '%'")
    return values


def _layers(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> list[Layer]:
    quantity, place = _QUANTITIES[variable.name.lower()], place_of(path, dataset, variable)
    others = [axis for axis in variable.dimensions if axis not in place.dimensions]
    time_axis = next((axis for axis in others if is_time(dataset, axis)), None)
    rest = [axis for axis in others if axis != time_axis]
    sizes = [len(dataset.dimensions[axis]) for axis in rest]
    if sizes not in ([7], [8]) and (rest or quantity == FRACTION):
        cause = f"{variable.name!r} is {variable.shape}, and needs one axis of 7 or 8 classes"
        raise InputError(path, cause, f"Give it the classes {', '.join(CLASSES)}")
    class_axis = next(iter(rest), None)
    classes = _classes(dataset, class_axis)

    days = read_days(path, dataset, time_axis)
    if days == [None] and quantity not in INDICES and (year := split_at_date(path)[0]):
        days = [date(year, 7, 1)]  # so that each year's file serves its own year
    steps = [((time_axis, n),) if time_axis else () for n in range(len(days))]
    return [
        Layer(path, variable.name, quantity, day, step, class_axis, classes, place)
        for day, step in zip(days, steps, strict=True)
    ]


def is_time(dataset: netCDF4.Dataset, axis: str) -> bool:
    """Say whether an axis is that of time."""
    is_dated = axis in dataset.variables and " since " in attribute(dataset[axis], "units")
    return is_dated or axis.lower() == "time"


def _classes(dataset: netCDF4.Dataset, axis: str | None) -> list[int]:
    """Follow the axis's labels if they name every class once; otherwise the order is VPRM's."""
    labels: list[str] = []
    if axis and axis in dataset.variables:
        text = dataset[axis][:]
        text = netCDF4.chartostring(text) if text.ndim > 1 else text
        labels = attribute(dataset[axis], "flag_meanings").split() or list(map(str, text))
    found = [[n for n, label in enumerate(labels) if name in label.lower()] for name in CLASSES]
    is_named = all(len(places) == 1 for places in found)
    return [places[0] for places in found] if is_named else list(range(len(CLASSES)))


def read_days(path: Path, dataset: netCDF4.Dataset, axis: str | None) -> list[date | None]:
    """Return the date of each step along a time axis, or one None if there are no dates."""
    time = dataset.variables.get(axis or "time")
    if time is not None and " since " in attribute(time, "units") and (axis or not time.ndim):
        return list(read_times(path, time, _DATE_IT).astype("M8[D]").ravel().tolist())
    try:
        if axis and "Times" in dataset.variables:
            dataset["Times"].set_auto_chartostring(False)
            return [date.fromisoformat(row.tobytes()[:10].decode()) for row in dataset["Times"][:]]
        year = split_at_date(path)[0]
        if axis and time is not None and year and re.match("VPRM_input", path.name):
            # The preprocessor counts the days of the year in the file's name, from one.
            return [date(year, 1, 1) + timedelta(int(day) - 1) for day in numbers(time)]
    except (ValueError, OverflowError) as error:
        raise InputError(path, f"its times cannot be read ({error})", _DATE_IT) from error
    if axis and len(dataset.dimensions[axis]) != 1:
        raise InputError(path, f"its axis {axis!r} has no dates", _DATE_IT)
    return [None]
