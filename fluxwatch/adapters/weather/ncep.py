"""How GFS labels its fields, in GRIB2 and in the index beside each file."""

from typing import NamedTuple

import eccodes

from fluxwatch.adapters.weather import quantities
from fluxwatch.adapters.weather.quantities import Quantity

_NCEP, _ANALYSES_AND_FORECASTS = 7, (81, 82, 96)  # the centre, and its numbers for GFS and GDAS
_GROUND, _PRESSURE, _ABOVE_GROUND = 1, 100, 103  # GRIB2's kinds of level


class Label(NamedTuple):
    """ecCodes' short names change between its releases, and it has none for NCEP's own fields."""

    name: str  # in the index
    level: str  # in the index; empty for pressure levels
    code: tuple[int, int, int]  # the parameter's category and number, and the kind of level
    is_mean: bool = False  # since the last multiple of 6 hours, and not an instant's value


FIELDS = {
    quantities.EASTWARD_WIND: Label("UGRD", "", (2, 2, _PRESSURE)),
    quantities.NORTHWARD_WIND: Label("VGRD", "", (2, 3, _PRESSURE)),
    quantities.TEMPERATURE: Label("TMP", "", (0, 0, _PRESSURE)),
    quantities.HUMIDITY: Label("SPFH", "", (1, 0, _PRESSURE)),
    quantities.SURFACE_PRESSURE: Label("PRES", "surface", (3, 0, _GROUND)),
    quantities.SURFACE_TEMPERATURE: Label("TMP", "2 m above ground", (0, 0, _ABOVE_GROUND)),
    quantities.MIXING_DEPTH: Label("HPBL", "surface", (3, 196, _GROUND)),
    quantities.CONVECTIVE_RAIN: Label("CPRAT", "surface", (1, 37, _GROUND)),
    quantities.SUNLIGHT: Label("DSWRF", "surface", (4, 192, _GROUND), is_mean=True),
}
_BY_CODE = {label.code: quantity for quantity, label in FIELDS.items()}
_BY_CODE[3, 18, _GROUND] = quantities.MIXING_DEPTH  # the WMO's number for it
_BY_CODE[4, 7, _GROUND] = quantities.SUNLIGHT  # likewise
_BY_CODE[1, 196, _GROUND] = quantities.CONVECTIVE_RAIN  # and NCEP's for this


def is_gfs(message: eccodes.GRIBMessage) -> bool:
    """Say whether a message is of GFS, or of the assimilation that starts it."""
    made_by = message["edition"], message.get("centre", ktype=int)
    return (
        made_by == (2, _NCEP) and message["generatingProcessIdentifier"] in _ANALYSES_AND_FORECASTS
    )


def quantity_of(message: eccodes.GRIBMessage) -> Quantity | None:
    """Return what a message is to a run, if anything."""
    keys = "discipline", "parameterCategory", "parameterNumber", "typeOfFirstFixedSurface"
    discipline, category, number, kind = (message.get(key, ktype=int) for key in keys)
    if discipline != 0 or (quantity := _BY_CODE.get((category, number, kind))) is None:
        return None
    if message["stepType"] != ("avg" if FIELDS[quantity].is_mean else "instant"):
        return None
    if kind == _ABOVE_GROUND and message["level"] != 2:
        return None
    if kind == _PRESSURE and message["typeOfLevel"] != "isobaricInhPa":  # above 1 hPa
        return None
    return quantity
