"""Finding out what a file is."""

from pathlib import Path

from fluxwatch.adapters import boundary, inventory, observations, stations, vegetation, weather
from fluxwatch.adapters.inventory import finn, geotiff, gfed, points, times
from fluxwatch.adapters.netcdf import REPLACE, damage_named
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.tropomi import methane
from fluxwatch.errors import InputError

# Vegetation in WRF's layout would pass for weather, and nearly any text can be read as a table.
_READERS = (
    methane, finn, observations, gfed, times, vegetation, weather, boundary, inventory, geotiff,
    points, stations,
)  # fmt: skip
_KNOWN = (
    "TROPOMI CH4, OCO-2 Lite, TCCON, ObsPack, NOAA event text, WDCGG, ICARTT, its own netCDF form "
    "of observations, ERA5, GFS, WRF, GEOS-Chem, CAMS, CF and GeoTIFF inventories, "
    "CarbonTracker, SeaFlux, FINN, GFED4, TIMES, VPRM's vegetation maps, and tables"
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
