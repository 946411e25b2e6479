"""Finding out what a file is."""

from pathlib import Path

from fluxwatch.adapters import (
    boundary,
    inventory,
    land,
    monitors,
    mopitt,
    observations,
    stations,
    vegetation,
    weather,
)
from fluxwatch.adapters.inventory import finn, geotiff, gfed, points, times
from fluxwatch.adapters.netcdf import REPLACE, damage_named
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.tropomi import columns, methane
from fluxwatch.errors import InputError

# Vegetation in WRF's layout would pass for weather, and nearly any text can be read as a table.
_READERS = (
    methane, columns, mopitt, finn, observations, monitors, gfed, times, vegetation, weather, land,
    boundary, inventory, geotiff, points, stations,
)  # fmt: skip
_KNOWN = (
    "TROPOMI CH4, NO2, HCHO and CO, MOPITT, OCO-2 Lite, TCCON, ObsPack, NOAA event text, WDCGG, "
    "ICARTT, CNEMC, OpenAQ, its own netCDF form of observations, ERA5, GFS, WRF, GEOS-Chem, CAMS, "
    "WACCM, CF, MEIC, IOAPI and GeoTIFF inventories, CarbonTracker, SeaFlux, FINN, GFED4, TIMES, "
    "maps of vegetation and land cover, MEGAN's output, and tables"
)


def summarise(path: Path) -> Summary:
    """Say what a file is, and what would be read from it."""
    with damage_named(path), path.open("rb") as stream:
        if not stream.read(1):
            raise InputError(path, "the file is empty", REPLACE)
    for reader in _READERS:
        summary: Summary | None = reader.summarise(path)
        if summary is not None:
            return summary
    raise InputError(path, "its format is unknown", f"Fluxwatch reads {_KNOWN}")
