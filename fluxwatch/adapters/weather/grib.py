"""ERA5 and GFS in GRIB."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import eccodes
import numpy as np

from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.netcdf import REPLACE, damage_named
from fluxwatch.adapters.weather import ecmwf, ncep
from fluxwatch.adapters.weather.axes import Axes
from fluxwatch.adapters.weather.quantities import REQUIRED, Quantity
from fluxwatch.adapters.weather.records import Contents, Record, Standing, UnusableError, stamp
from fluxwatch.core.arrays import Floats
from fluxwatch.core.windows import HOUR
from fluxwatch.errors import InputError

_ERA5_CLASS = "ea"  # in ECMWF's archive; CAMS and the forecasts have other classes


class _Key(NamedTuple):
    """What the messages of one record have in common."""

    name: str
    unit: str
    quantity: Quantity | None
    on_levels: bool
    time: np.datetime64
    standing: Standing
    lead: int
    since: np.datetime64 | None
    layout: str  # a digest of the grid's definition


@dataclass(frozen=True)
class _Place:
    """Where a message lies in its file, in bytes."""

    offset: int
    length: int


def grib_contents(path: Path, stream: BinaryIO) -> Contents | None:
    """List the records of an open GRIB file. Return None if it is of another product."""
    places: defaultdict[_Key, dict[int, _Place]] = defaultdict(dict)  # by level in hPa
    axes: dict[str, Axes] = {}
    with guarded(path):
        for message in messages(stream):
            if message.get("marsClass", ktype=str) == _ERA5_CLASS:
                product, key = "ERA5", _era5_key(path, message)
            elif not ncep.is_gfs(message):
                return None
            elif quantity := ncep.quantity_of(message):
                product, key = "GFS", _gfs_key(message, quantity)
            else:
                continue  # one of its hundreds of other fields
            if key.layout not in axes:
                axes[key.layout] = axes_of(path, message)
            place = _Place(message.get("offset", ktype=int), message["totalLength"])
            places[key][message["level"]] = place
    if not places:
        return None
    if product == "ERA5":  # GFS has the surface pressure last, so a cut file lacks that
        _require_all_levels(path, places)
    records = []
    for key, by_level in places.items():
        levels = sorted(by_level, reverse=True)
        stack = [by_level[level] for level in levels]
        records.append(
            Record(
                path=path,
                name=key.name,
                unit=key.unit,
                quantity=key.quantity,
                time=key.time,
                standing=key.standing,
                grid=axes[key.layout].grid,
                pressure=100.0 * np.array(levels) if key.on_levels else None,
                read=partial(_read, path, stream, stack, key.on_levels, axes[key.layout]),
                lead=key.lead,
                since=key.since,
            )
        )
    return Contents(product, REQUIRED, records)


def messages(stream: BinaryIO) -> Iterator[eccodes.GRIBMessage]:
    """Yield the messages of an open file."""
    while (handle := eccodes.codes_grib_new_from_file(stream)) is not None:
        yield eccodes.GRIBMessage(handle)


def valid_time(message: eccodes.GRIBMessage) -> np.datetime64:
    """Return the instant that a message describes."""
    day, clock = f"{message['validityDate']:08}", f"{message['validityTime']:04}"
    return np.datetime64(f"{day[:4]}-{day[4:6]}-{day[6:]}T{clock[:2]}:{clock[2:]}", "ms")


@contextmanager
def guarded(path: Path) -> Iterator[None]:
    """Turn ecCodes' failures into an ``InputError``."""
    try:
        with damage_named(path):
            yield
    except (eccodes.CodesInternalError, KeyError, ValueError) as error:
        raise InputError(path, f"the file is cut or damaged ({error})", REPLACE) from error


def _era5_key(path: Path, message: eccodes.GRIBMessage) -> _Key:
    surface = message["typeOfLevel"]
    if surface == "hybrid":
        raise ecmwf.model_levels_error(path)
    if message.get("number", 0) != 0:
        cause = "it holds members of an ensemble"
        raise UnusableError(path, cause, "Request the reanalysis, not its ensemble")
    return _Key(
        name=message["shortName"],
        unit=message["units"],
        quantity=ecmwf.quantity_named(message["shortName"], surface == "isobaricInhPa"),
        on_levels=surface == "isobaricInhPa",
        time=valid_time(message),
        standing=ecmwf.standing_of(message.get("expver", ktype=str)),
        lead=0,
        since=ecmwf.summed_since(message["shortName"], valid_time(message)),
        layout=message["md5GridSection"],
    )


def _gfs_key(message: eccodes.GRIBMessage, quantity: Quantity) -> _Key:
    time, label = valid_time(message), ncep.FIELDS[quantity]
    return _Key(
        name=label.name,
        unit=quantity.unit,
        quantity=quantity,
        on_levels=quantity.on_levels,
        time=time,
        standing=Standing.FORECAST,
        lead=message["forecastTime"],
        since=time - message["lengthOfTimeRange"] * HOUR if label.is_mean else None,
        layout=message["md5GridSection"],
    )


def axes_of(path: Path, message: eccodes.GRIBMessage) -> Axes:
    """Return a message's grid."""
    if message["gridType"] != "regular_ll" or message["jPointsAreConsecutive"]:
        raise UnusableError(
            path,
            f"its grid ({message['gridType']}) is not one of evenly spaced rows of latitude",
            "Request an area on a regular latitude-longitude grid",
        )
    lon, lat = (
        message.get_array(name).reshape(message["Nj"], message["Ni"])
        for name in ("longitudes", "latitudes")
    )
    return Axes.from_points(lon[0], lat[:, 0], path)


def _require_all_levels(path: Path, places: dict[_Key, dict[int, _Place]]) -> None:
    """Refuse a file cut between two messages, which ecCodes cannot tell from a whole one."""
    levels = {level for key in places if key.on_levels for level in places[key]}
    for key, by_level in places.items():
        if key.on_levels and (missing := sorted(levels - by_level.keys())):
            cause = f"the file is cut: {key.name} at {stamp(key.time)} lacks {missing} hPa"
            raise InputError(path, cause, REPLACE)


def _read(
    path: Path, stream: BinaryIO, stack: list[_Place], on_levels: bool, axes: Axes, crop: Crop
) -> Floats:
    rows, columns = axes.rows[crop.rows], axes.columns[crop.columns]
    values = np.empty((len(stack), *crop.grid.shape), np.float32)
    with guarded(path):
        for level, place in zip(values, stack, strict=True):
            stream.seek(place.offset)
            handle = eccodes.codes_new_from_message(stream.read(place.length))
            level[:] = values_of(eccodes.GRIBMessage(handle))[np.ix_(rows, columns)]
    return values if on_levels else values[0]


def values_of(message: eccodes.GRIBMessage) -> Floats:
    """Return a message's field in its own order of rows and columns, with NaN where missing."""
    message.set("missingValue", np.nan, check_values=False)
    return np.asarray(message.get_array("values").reshape(message["Nj"], message["Ni"]))
