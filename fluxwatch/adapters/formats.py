"""Finding out what a file is."""

from pathlib import Path

from fluxwatch.adapters import boundary, inventory, observations, stations, weather
from fluxwatch.adapters.inventory import geotiff, points
from fluxwatch.adapters.netcdf import REPLACE, damage_named
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.tropomi import methane
from fluxwatch.errors import InputError

# Tables come last, because nearly any text can be read as one.
_READERS = methane, observations, weather, boundary, inventory, geotiff, points, stations
_KNOWN = (
    "TROPOMI CH4, OCO-2 Lite, TCCON, ObsPack, NOAA event text, WDCGG, ICARTT, its own netCDF form "
    "of observations, ERA5, GFS, WRF, GEOS-Chem, CAMS, CF and GeoTIFF inventories, and tables"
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
