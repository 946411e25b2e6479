"""Turning the units that a file states into SI, or refusing the file."""

import re
from collections.abc import Mapping
from pathlib import Path

from fluxwatch.core.units import UnitError, mole_fraction_scale
from fluxwatch.errors import InputError

METRES = {
    **dict.fromkeys(("m", "meter", "meters", "metre", "metres", "masl", "magl"), 1.0),
    **dict.fromkeys(("km", "kilometers", "kilometres"), 1e3),
    **dict.fromkeys(("ft", "feet"), 0.3048),
}
PASCALS = {"pa": 1.0, "hpa": 100.0, "mbar": 100.0, "mb": 100.0, "kpa": 1e3, "atm": 101_325.0}

_WET = re.compile(r"(?<![a-z])(wet|moist|humid)(?![a-z])|wetmole")
_PPT = re.compile(r"pptv?|p(ico)?mol(/mol| mol-1)")
_DRY_AIR = "Give dry-air mole fractions in ppb, ppm or mol/mol"


def is_wet(description: str) -> bool:
    """Say whether a name or a unit speaks of air with its water."""
    return bool(_WET.search(description.lower()))


def fraction_scale(unit: str) -> float:
    """Return a unit in mol/mol. Aircraft give the reacting gases in parts per trillion."""
    return 1e-12 if _PPT.fullmatch(unit.strip().lower()) else mole_fraction_scale(unit)


def gas_scale(path: Path, name: str, unit: str, description: str = "") -> float:
    """Return the factor that turns a variable into dry-air mol/mol."""
    if is_wet(f"{name} {unit} {description}"):
        raise InputError(path, f"{name} is a fraction of wet air", _DRY_AIR)
    try:
        return fraction_scale(unit)
    except UnitError as error:
        cause = (
            f"is in {unit!r}, which is no known unit of mole fraction" if unit else "has no unit"
        )
        raise InputError(path, f"{name} {cause}", _DRY_AIR) from error


def scale_among(path: Path, name: str, unit: str, known: Mapping[str, float]) -> float:
    """Return the factor of one of the ``known`` units."""
    if unit.lower() not in known:
        cause = f"has the unknown unit {unit!r}" if unit else "has no unit"
        raise InputError(path, f"{name} {cause}", f"State one of {', '.join(known)}")
    return known[unit.lower()]
