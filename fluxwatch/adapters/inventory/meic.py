"""MEIC's own files: one for each month, sector and species, as flat netCDF or an ASCII grid."""

import re
from datetime import date
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import Layout
from fluxwatch.adapters.inventory import calendar
from fluxwatch.adapters.inventory.mechanisms import organic
from fluxwatch.adapters.inventory.names import MEIC, gas_called, sector_named
from fluxwatch.adapters.inventory.slices import Source, in_order
from fluxwatch.adapters.inventory.units import parse_unit
from fluxwatch.adapters.netcdf import REPLACE, attribute, damage_named, numbers, open_netcdf
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import NMVOC, Species
from fluxwatch.errors import InputError

_NAME = re.compile(
    r"(?i)(?:.*_)?(?P<year>(?:19|20)\d\d)_+(?:(?P<month>0?\d|1[0-2])_+)?(?P<sector>[a-z][a-z_]*?)_+"
    r"(?:(?P<mechanism>(?:CB|SAPRC|RADM|RACM|MOZART|GEOS)[^_]*)_+(?P<part>\w+)"
    r"|(?P<gas>[a-z\d.]+(?:_\d)?))"
)
_AS_PUBLISHED = "Use the file as MEIC publishes it"
_NO_DATA = -9999.0


def is_ascii(path: Path) -> bool:
    """Say whether a file begins as an ASCII grid does."""
    with damage_named(path), path.open("rb") as stream:
        return bool(re.match(rb"(?i)(\xef\xbb\xbf)?\s*ncols\s", stream.read(32)))


def is_flat(dataset: netCDF4.Dataset) -> bool:
    """Say whether a netCDF file holds its map as one row of values."""
    return {"z", "x_range", "y_range", "dimension"} <= dataset.variables.keys()


def is_companion(path: Path) -> bool:
    """Say whether a file only describes the grid of the same name."""
    stem, count = re.subn(r"((\.asc|\.nc)?(\.aux)?\.xml|\.prj)$", "", path.name)
    return bool(count and _NAME.fullmatch(stem))


def scan(
    path: Path, dataset: netCDF4.Dataset | None, species: Species, *, is_shared: bool
) -> tuple[list[Source], list[str]]:
    """Return the file's map if it is of the gas, and notes. An ASCII grid has no ``dataset``."""
    if not (name := _NAME.fullmatch(path.stem)):
        cause = "it is laid out as MEIC's files are, but its name gives no date, sector and species"
        raise InputError(path, cause, "Name it as MEIC does, like 2017_01_power_NOx")
    mechanism, part = ((name[key] or "").upper() for key in ("mechanism", "part"))
    if (NMVOC.name if part else gas_called(name["gas"])) != species.name:
        return [], [] if is_shared else ["MEIC's files of other gases were not read."]
    if not (weighed := organic(mechanism, part) if part else species):
        return [], [f"MEIC's {mechanism} {part} is not counted as NMVOC."]

    month = int(name["month"] or 0)
    period = calendar.whole("month" if month else "year", date(int(name["year"]), month or 1, 1))
    try:
        layout = _ascii_layout(path) if dataset is None else _flat_layout(dataset)
    except (LookupError, ValueError) as error:
        raise InputError(path, f"its header gives no grid ({error})", _AS_PUBLISHED) from error
    source = Source(
        path=path,
        variable=part or name["gas"],
        sector=sector_named(name["sector"], species),
        periods=(period,),
        layout=layout,
        unit=parse_unit("Mmol" if part else "t", weighed),
        product=MEIC,
        part=part,
        mechanism=mechanism,
        read=partial(_read, path, layout.grid.shape, is_text=dataset is None),
    )
    return [source], []


def _layout(x_range: Floats, y_range: Floats, columns: float, rows: float) -> Layout:
    if np.abs(y_range).max() > 90:
        raise ValueError("it is not in degrees")
    x, y = (
        np.linspace(low, high, int(cells) + 1).round(6)
        for (low, high), cells in ((x_range, columns), (y_range, rows))
    )
    return in_order(Grid(x, y), ("y", "x"))


def _flat_layout(dataset: netCDF4.Dataset) -> Layout:
    x_range, y_range, cells = (numbers(dataset[n]) for n in ("x_range", "y_range", "dimension"))
    if "spacing" in dataset.variables:
        # A copy that other programs wrote may give the outer cells' centres in place of edges.
        x_range, y_range = (
            ends.mean() + np.array([-0.5, 0.5]) * count * step
            for ends, count, step in zip(
                (x_range, y_range), cells, numbers(dataset["spacing"]), strict=True
            )
        )
    return _layout(x_range, y_range, *cells)


def _header(path: Path) -> dict[str, float]:
    with damage_named(path), path.open(encoding="utf-8-sig") as stream:
        lines = re.findall(r"(?im)^\s*(n[cro]\w+|[xy]ll\w+|cellsize)\s+(\S+)", stream.read(512))
    return {key.lower(): float(value) for key, value in lines}


def _ascii_layout(path: Path) -> Layout:
    header, ranges = _header(path), []
    step, cells = header["cellsize"], (header["ncols"], header["nrows"])
    for axis, count in zip("xy", cells, strict=True):
        corner = header.get(f"{axis}llcorner")
        start = header[f"{axis}llcenter"] - step / 2 if corner is None else corner
        ranges.append(start + np.array([0, count * step]))
    return _layout(ranges[0], ranges[1], *cells)


def _read(path: Path, shape: tuple[int, int], *, is_text: bool) -> Floats:
    """Return the values ``[y, x]`` from the south, with NaN where there are none."""
    values: Floats
    try:
        if is_text:
            header = _header(path)
            with damage_named(path):
                words = path.read_bytes().split()[2 * len(header) :]
            values, no_data = np.array(words, np.float64), header.get("nodata_value", _NO_DATA)
        else:
            with open_netcdf(path) as dataset:
                values = numbers(dataset["z"])
                no_data = float(attribute(dataset["z"], "nodata_value") or _NO_DATA)
        values = values.reshape(shape)[::-1]
    except ValueError as error:
        cause = f"it does not hold the {shape[0]} x {shape[1]} numbers that its header promises"
        raise InputError(path, cause, REPLACE) from error
    values[np.isclose(values, no_data) | (values == _NO_DATA)] = np.nan
    if (values < 0).any():
        raise InputError(path, "it has negative values that are not its nodata", _AS_PUBLISHED)
    return values
