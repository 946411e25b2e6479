"""Telling a weather file's format by its content, since its name may mislead."""

import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path

from fluxwatch.adapters.netcdf import REPLACE, SIGNATURES, damage_named, open_netcdf
from fluxwatch.adapters.weather.era5 import era5_contents
from fluxwatch.adapters.weather.records import Contents
from fluxwatch.adapters.weather.wrf import wrf_contents
from fluxwatch.errors import InputError

# A zip is unpacked in memory. Weather barely compresses, so a large ratio means something else.
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_EXPANSION = 200


class NotWeatherError(InputError):
    """A file is of no product that these readers know."""


def open_weather(path: Path, stack: ExitStack) -> Contents:
    """List a file's records, and leave the file open until ``stack`` closes."""
    with damage_named(path):
        with path.open("rb") as stream:
            start = stream.read(256)
        contents = None
        if start.startswith(SIGNATURES):
            dataset = stack.enter_context(open_netcdf(path))
            contents = wrf_contents(path, dataset) or era5_contents(path, [dataset])
        elif start.startswith(b"PK"):
            members = [stack.enter_context(open_netcdf(path, one)) for one in _unzip(path)]
            contents = era5_contents(path, members)
        elif start.startswith(b"GRIB"):
            from fluxwatch.adapters.weather.grib import grib_contents  # ecCodes loads slowly

            contents = grib_contents(path, stack.enter_context(path.open("rb")))
    if contents is not None:
        return contents
    if not start:
        raise NotWeatherError(path, "the file is empty", REPLACE)
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise NotWeatherError(path, "it is a web page, not weather", REPLACE)
    raise NotWeatherError(
        path,
        "it is neither ERA5 (netCDF, zipped netCDF or GRIB) nor WRF output",
        "Take it out of the weather files, or unpack it if it is an archive of them",
    )


def _unzip(path: Path) -> list[bytes]:
    """Return the netCDF members of a zip."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [one for one in archive.infolist() if one.filename.endswith(".nc")]
            size = sum(member.file_size for member in members)
            if size > min(MAX_UNPACKED_BYTES, MAX_EXPANSION * path.stat().st_size):
                cause = f"this zip would expand to {size / 1e6:,.0f} MB in memory"
                raise InputError(path, cause, "If that is right, unpack it and use its members")
            contents = []
            for member in members:
                with archive.open(member) as stream:
                    contents.append(stream.read(member.file_size))
            return contents
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(path, f"the zip is cut or damaged ({error})", REPLACE) from error
