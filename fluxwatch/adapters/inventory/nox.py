"""What a mass of NOx is of: inventories weigh it as NO2, as NO, or as its nitrogen."""

import re
from dataclasses import dataclass
from pathlib import Path

from fluxwatch.core.units import NO_MOLAR_MASS, NOX
from fluxwatch.errors import InputError

_MOLAR_MASSES = {"NO2": NOX.molar_mass, "NO": NO_MOLAR_MASS, "N": 14.007e-3}
#: What turns a mass of each into one of NO2.
AS_NO2 = {name: NOX.molar_mass / mass for name, mass in _MOLAR_MASSES.items()}
#: As in "kgN", "kg of NO2" and "t NOx as NO".
IN_UNIT = re.compile(r"(?i:(?:expressed )?\bas |\bof |[-_])?(?<![A-Z])((?i:no2|no)|N)(?![^\W_])")
_SAID = re.compile(
    r"(?i)(?<![a-z])(?:as|mass.of)[ _]"
    r"(?:(?P<NO2>no2|nitrogen.dioxide)|(?P<NO>(?-i:NO)|nitrogen.monoxide|nitric.oxide)"
    r"|(?P<N>(?-i:N)|nitrogen(?!.oxide)))(?![a-z0-9])"
)
_NAMED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?i:no_?x|nitrogen.oxides)|(?P<NO2>(?i:no2|nitrogen.dioxide))"
    r"|(?P<NO>NO(?!_x)|(?i:nitrogen.monoxide|nitric.oxide)))(?![A-Za-z0-9])"
)


@dataclass(frozen=True)
class Basis:
    """What the settings say of some files' masses."""

    molecule: str | None
    key: str


def molecule_said(*texts: str) -> str | None:
    """Return the molecule in words such as "NOx expressed as NO2"."""
    return next((found.lastgroup for found in map(_SAID.search, texts) if found), None)


def molecule_named(*texts: str) -> str | None:
    """Return NO or NO2, if the first text that names an oxide names that one and not NOx."""
    return next((found.lastgroup for found in map(_NAMED.search, texts) if found), None)


def molecule_weighing(grams: str) -> str | None:
    """Return the molecule of a molar mass in g, as CAMS gives it in an attribute."""
    number = re.match(r"\d+\.?\d*", grams)
    near = (n for n, kg in _MOLAR_MASSES.items() if number and abs(float(number[0]) - 1e3 * kg) < 1)
    return next(near, None)


def weighed_as(path: Path, what: str, stated: str | None, basis: Basis) -> str:
    """Return the molecule on which a file and the settings agree, or refuse the file."""
    if stated and basis.molecule not in (None, stated):
        cause = f"{what} is a mass of {stated}, but {basis.key} is {basis.molecule!r}"
        raise InputError(path, cause, "Correct that setting, or remove it")
    if molecule := stated or basis.molecule:
        return molecule
    cause = f"{what} does not say whether its mass is of NO2 or of NO, which differ by half"
    raise InputError(path, cause, f'Set {basis.key} to "NO2", as for EDGAR and MEIC, or to "NO"')
