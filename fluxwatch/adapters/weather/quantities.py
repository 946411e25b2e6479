"""The weather variables that a run uses, with their known units and plausible ranges."""

import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Quantity:
    """A weather variable, whatever a format calls it."""

    description: str
    on_levels: bool
    unit: str  # SI
    scales: Mapping[str, float]  # to SI, by a unit's spelling without capitals, blanks, * or ^
    plausible: tuple[float, float]  # SI

    def scale(self, unit: str) -> float | None:
        """Return the factor that turns a value in ``unit`` into SI, if the unit is known."""
        return self.scales.get(re.sub(r"[\s*^]", "", unit.lower()))


_SPEED = {"ms-1": 1.0, "m/s": 1.0}
_KELVIN = {"k": 1.0, "kelvin": 1.0}
_RATIO = {"kgkg-1": 1.0, "kg/kg": 1.0, "1": 1.0}
_PASCAL = {"pa": 1.0} | dict.fromkeys(("hpa", "mb", "mbar", "millibar", "millibars"), 100.0)

# The ranges reach from Everest to the Dead Sea and up to the stratopause. Packing and advection
# leave humidities and depths slightly below zero.
EASTWARD_WIND = Quantity("eastward wind on levels", True, "m s-1", _SPEED, (-250.0, 250.0))
NORTHWARD_WIND = Quantity("northward wind on levels", True, "m s-1", _SPEED, (-250.0, 250.0))
PRESSURE = Quantity("pressure on levels", True, "Pa", _PASCAL, (1.0, 115_000.0))
TEMPERATURE = Quantity("temperature on levels", True, "K", _KELVIN, (130.0, 350.0))
HUMIDITY = Quantity("humidity on levels", True, "kg kg-1", _RATIO, (-0.005, 0.1))
SURFACE_PRESSURE = Quantity("surface pressure", False, "Pa", _PASCAL, (25_000.0, 115_000.0))
SURFACE_TEMPERATURE = Quantity("temperature at 2 m", False, "K", _KELVIN, (170.0, 350.0))
MIXING_DEPTH = Quantity("mixing depth", False, "m", {"m": 1.0}, (-1.0, 12_000.0))
# ERA5 gives the metres that fell in the hour before, and WRF the millimetres since its run began.
_RAIN = {"kgm-2s-1": 1.0, "m": 1000 / 3600, "mm": 1 / 3600}
CONVECTIVE_RAIN = Quantity("convective rain", False, "kg m-2 s-1", _RAIN, (-1e-5, 0.1))
RAIN_SO_FAR = Quantity("convective rain so far", False, "kg m-2", {"mm": 1.0}, (-1.0, 1e6))
# ERA5 gives the joules of the hour before. At most 1,410 W m-2 reach the top of the air.
_LIGHT = {"wm-2": 1.0, "w/m2": 1.0, "jm-2": 1 / 3600}
SUNLIGHT = Quantity("sunlight at the ground", False, "W m-2", _LIGHT, (-1.0, 1500.0))

REQUIRED = (EASTWARD_WIND, NORTHWARD_WIND, SURFACE_PRESSURE)
OPTIONAL = (TEMPERATURE, HUMIDITY, SURFACE_TEMPERATURE, MIXING_DEPTH)
