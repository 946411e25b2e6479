"""ERA5 in GRIB."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import eccodes
import numpy as np

from fluxwatch.adapters.netcdf import REPLACE, damage_named
from fluxwatch.adapters.weather import ecmwf
from fluxwatch.adapters.weather.axes import Axes
from fluxwatch.adapters.weather.crop import Crop
from fluxwatch.adapters.weather.quantities import REQUIRED
from fluxwatch.adapters.weather.records import Contents, Record, Standing, UnusableError, stamp
from fluxwatch.core.arrays import Floats
from fluxwatch.errors import InputError

_ERA5_CLASS = "ea"  # in ECMWF's archive; CAMS and the forecasts have other classes


class _Key(NamedTuple):
    """What the messages of one record have in common."""

    name: str
    unit: str
    on_levels: bool
    time: np.datetime64
    standing: Standing
    layout: str  # a digest of the grid's definition


@dataclass(frozen=True)
class _Place:
    """Where a message lies in its file, in bytes."""

    offset: int
    length: int


def grib_contents(path: Path, stream: BinaryIO) -> Contents | None:
    """List the records of an open GRIB file. Return None if it is not ERA5."""
    places: defaultdict[_Key, dict[int, _Place]] = defaultdict(dict)  # by level in hPa
    axes: dict[str, Axes] = {}
    with _guarded(path):
        while (handle := eccodes.codes_grib_new_from_file(stream)) is not None:
            message = eccodes.GRIBMessage(handle)
            if message.get("marsClass", ktype=str) != _ERA5_CLASS:
                return None
            key = _key(path, message)
            if key.layout not in axes:
                axes[key.layout] = _axes(path, message)
            place = _Place(message.get("offset", ktype=int), message["totalLength"])
            places[key][message["level"]] = place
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
                quantity=ecmwf.quantity_named(key.name, key.on_levels),
                time=key.time,
                standing=key.standing,
                grid=axes[key.layout].grid,
                pressure=100.0 * np.array(levels) if key.on_levels else None,
                read=partial(_read, path, stream, stack, key.on_levels, axes[key.layout]),
            )
        )
    return Contents("ERA5", REQUIRED, records)


@contextmanager
def _guarded(path: Path) -> Iterator[None]:
    try:
        with damage_named(path):
            yield
    except (eccodes.CodesInternalError, KeyError, ValueError) as error:
        raise InputError(path, f"the file is cut or damaged ({error})", REPLACE) from error


def _key(path: Path, message: eccodes.GRIBMessage) -> _Key:
    surface = message["typeOfLevel"]
    if surface == "hybrid":
        raise ecmwf.model_levels_error(path)
    if message.get("number", 0) != 0:
        cause = "it holds members of an ensemble"
        raise UnusableError(path, cause, "Request the reanalysis, not its ensemble")
    day, clock = f"{message['validityDate']:08}", f"{message['validityTime']:04}"
    return _Key(
        name=message["shortName"],
        unit=message["units"],
        on_levels=surface == "isobaricInhPa",
        time=np.datetime64(f"{day[:4]}-{day[4:6]}-{day[6:]}T{clock[:2]}:{clock[2:]}", "ms"),
        standing=ecmwf.standing_of(message.get("expver", ktype=str)),
        layout=message["md5GridSection"],
    )


def _axes(path: Path, message: eccodes.GRIBMessage) -> Axes:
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
    with _guarded(path):
        for level, place in zip(values, stack, strict=True):
            stream.seek(place.offset)
            handle = eccodes.codes_new_from_message(stream.read(place.length))
            message = eccodes.GRIBMessage(handle)
            message.set("missingValue", np.nan, check_values=False)
            whole = message.get_array("values").reshape(message["Nj"], message["Ni"])
            level[:] = whole[np.ix_(rows, columns)]
    return values if on_levels else values[0]
