"""Listing the maps of land cover and of leaf area in a file, and reading one of them."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.inventory.axes import read_time
from fluxwatch.adapters.inventory.calendar import UNDATED
from fluxwatch.adapters.inventory.names import split_at_date
from fluxwatch.adapters.land.legends import PFT, UNCLASSIFIED, USE_IGBP, XLAI, labels, legend
from fluxwatch.adapters.netcdf import Variable, attribute, open_netcdf
from fluxwatch.adapters.vegetation.layers import is_time, read_days
from fluxwatch.adapters.vegetation.placing import Footprint, Place, place_of, read_cells
from fluxwatch.core.arrays import Floats
from fluxwatch.errors import InputError

COVER, LEAVES = "land cover", "leaf area"

# Of several in one file the first is read: fractions before the commonest class.
_NAMES = {
    COVER: (
        "landusef", "land_cover_fraction", "land_cover_type_1_percent", "lu_index", "land_cover",
        "landcover", "igbp", "lc_type1", "majority_land_cover_type_1",
    ),
    LEAVES: ("lai12m", "lai", "lai_500m", "leaf_area_index"),
}  # fmt: skip
_ROUNDING = 0.06  # by which 17 shares in whole percent may add up to more than one
_MOST_LEAVES = 15.0  # m2 m-2
_NO_PLANTS = 24.75, 25.55  # MODIS's codes for water, towns and the like, once they are scaled


@dataclass(frozen=True)
class Layer:
    """One quantity at one time."""

    path: Path
    quantity: str
    variables: tuple[str, ...]
    day: date | None  # in the year ``UNDATED`` for a month of any year
    step: tuple[tuple[str, int], ...]  # the index along each axis that is not of classes or cells
    place: Place = field(compare=False, repr=False)


def land_variables(dataset: netCDF4.Dataset) -> dict[str, tuple[str, ...]]:
    """Name the variables that give each quantity that a file has."""
    held = {name.lower(): name for name, one in dataset.variables.items() if one.ndim > 1}
    held |= {attribute(dataset[name], "standard_name"): name for name in held.values()}
    found = {
        quantity: tuple(name for name in parts if name in dataset.variables)
        or tuple(held[name] for name in _NAMES[quantity] if name in held)[:1]
        for quantity, parts in ((COVER, PFT), (LEAVES, XLAI))
    }
    return {quantity: names for quantity, names in found.items() if names}


def scan(path: Path) -> list[Layer]:
    """List a file's layers without reading them."""
    with open_netcdf(path) as dataset:
        if not (found := land_variables(dataset)):
            cause = "it holds no land_cover, land_cover_fraction, LANDUSEF or lai"
            raise InputError(path, cause, "Rename its variables, or leave it out")
        return [layer for one in found.items() for layer in _layers(path, dataset, *one)]


def read_cover(layer: Layer, under: Footprint | None = None) -> dict[str, Floats]:
    """Return each class's share ``[cell]``. Where the map has a gap, no class has any."""
    with open_netcdf(layer.path) as dataset:
        variable = dataset[layer.variables[0]]
        maps = [
            read_cells(dataset[v], layer.place, dict(layer.step), under) for v in layer.variables
        ]
        scale = 0.01 if attribute(variable, "units").lower().startswith(("%", "percent")) else 1.0
        known = dict(legend(layer.path, dataset, variable)) | PFT
        parts: list[tuple[object, Floats]]
        if variable.name in PFT:
            parts = list(zip(layer.variables, maps, strict=True))
        elif axes := _other_axes(variable, layer):
            parts = list(zip(labels(dataset, variable, axes[0]), maps[0], strict=True))
        else:
            codes = np.unique(maps[0][np.isfinite(maps[0]) & (maps[0] != UNCLASSIFIED)])
            # One code too many shows a map that is not of classes, and is refused below.
            parts = [(code, maps[0] == code) for code in codes[: len(known) + 1].tolist()]
    shares: dict[str, Floats] = {}
    for label, values in parts:
        if (share := scale * np.nan_to_num(values)).any():
            if label not in known:
                cause = f"{layer.variables[0]!r} has the unknown class {label!r}"
                raise InputError(layer.path, cause, f"{USE_IGBP}, and declare its _FillValue")
            shares[known[label]] = shares.get(known[label], 0) + share
    values = np.array([np.zeros(maps[0].shape[-1]), *shares.values()])
    if values.min() < -1e-3 or values.sum(axis=0).max() > 1 + _ROUNDING:
        cause = f"the shares in {layer.variables[0]!r} are negative, or add up to more than one"
        raise InputError(layer.path, cause, "Declare its scale_factor, _FillValue or units of '%'")
    return {name: share.clip(0, 1) for name, share in shares.items()}


def read_leaves(layer: Layer, under: Footprint | None = None) -> Floats:
    """Return the leaf area ``[cell]``; NaN marks a gap."""
    with open_netcdf(layer.path) as dataset:
        total, is_given = np.zeros(1), np.zeros(1, bool)
        for name in layer.variables:
            part = read_cells(dataset[name], layer.place, dict(layer.step), under)
            total, is_given = total + np.nan_to_num(part), is_given | np.isfinite(part)
    total[(_NO_PLANTS[0] < total) & (total < _NO_PLANTS[1])] = 0
    if total.min() < -1e-3 or total.max() > _MOST_LEAVES:
        cause = f"{layer.variables[0]!r} is not a leaf area between 0 and {_MOST_LEAVES:g}"
        raise InputError(layer.path, cause, "Declare its scale_factor and _FillValue")
    return np.where(is_given, total.clip(min=0), np.nan)


def _other_axes(variable: Variable, layer: Layer) -> list[str]:
    taken = *layer.place.dimensions, *dict(layer.step)
    return [axis for axis in variable.dimensions if axis not in taken]


def _layers(
    path: Path, dataset: netCDF4.Dataset, quantity: str, names: tuple[str, ...]
) -> list[Layer]:
    variable = dataset[names[0]]
    place = place_of(path, dataset, variable)
    sizes = dict(zip(variable.dimensions, variable.shape, strict=True))
    axis, days = _dates(path, dataset, variable, quantity, place)
    fixed = {name: 0 for name, size in sizes.items() if size == 1 and name != axis}
    fixed |= {"Time": 0} if "Time" in sizes and axis != "Time" else {}
    layers = [
        Layer(path, quantity, names, day, (*fixed.items(), *[(axis, n)] * bool(axis)), place)
        for n, day in enumerate(days)
    ]
    if len(others := _other_axes(variable, layers[0])) > (quantity == COVER):
        cause = f"{variable.name!r} has an axis {others[-1]!r} that is not of dates or 12 months"
        raise InputError(path, cause, "Give it CF units of time, or select one index along it")
    return layers


def _dates(
    path: Path, dataset: netCDF4.Dataset, variable: Variable, quantity: str, place: Place
) -> tuple[str, list[date | None]]:
    """Return the axis along which a map changes, if any, and the date of each step."""
    sizes = {
        a: len(dataset.dimensions[a]) for a in variable.dimensions if a not in place.dimensions
    }
    time = next((axis for axis in sizes if is_time(dataset, axis)), "")
    if quantity == COVER:
        if sizes.get(time, 1) > 1 and time != "Time":  # WRF repeats one map
            return time, read_days(path, dataset, time)
        year = split_at_date(path)[0]
        return "", [date(year, 7, 1) if year else None]
    if time in dataset.variables and " since " in attribute(dataset[time], "units"):
        periods = read_time(path, dataset, variable)[1]
        return time, [date.fromisoformat(str(period.middle)[:10]) for period in periods]
    if months := [axis for axis, size in sizes.items() if size == 12 and axis != "Time"]:
        return months[0], [date(UNDATED, month, 15) for month in range(1, 13)]
    return time, read_days(path, dataset, time or None)
