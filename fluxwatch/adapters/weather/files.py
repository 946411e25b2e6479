"""Telling a weather file's format by its content, since its name may mislead."""

from contextlib import ExitStack
from pathlib import Path

from fluxwatch.adapters.netcdf import REPLACE, SIGNATURES, damage_named, open_netcdf
from fluxwatch.adapters.weather.era5 import era5_contents
from fluxwatch.adapters.weather.records import Contents
from fluxwatch.adapters.weather.wrf import wrf_contents
from fluxwatch.adapters.zips import open_datasets
from fluxwatch.errors import InputError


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
            contents = era5_contents(path, stack.enter_context(open_datasets(path)))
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
        "it is neither ERA5 (netCDF, zipped netCDF or GRIB), GFS (GRIB2) nor WRF output",
        "Take it out of the weather files, or unpack it if it is an archive of them",
    )
