"""Units of emission: an amount, per area or per cell, per time."""

import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from fluxwatch.adapters.inventory import nox
from fluxwatch.adapters.inventory.names import spellings
from fluxwatch.core.units import AVOGADRO, CO2, DAY, NOX, YEAR, Species, UnitError

_KILOGRAMS = {
    "ng": 1e-12, "ug": 1e-9, "mg": 1e-6, "g": 1e-3, "gram": 1e-3, "kg": 1.0, "kilogram": 1.0,
    "Mg": 1e3, "t": 1e3, "ton": 1e3, "tonne": 1e3,
    "gg": 1e6, "kt": 1e6, "kton": 1e6, "tg": 1e9, "Mt": 1e9, "gt": 1e12, "Pg": 1e12,
}  # fmt: skip
_MOLES = {
    "nmol": 1e-9, "umol": 1e-6, "mmol": 1e-3, "mol": 1.0, "mole": 1.0, "kmol": 1e3, "Mmol": 1e6,
    "molec": 1 / AVOGADRO, "molecule": 1 / AVOGADRO,
}  # fmt: skip
CO2_PER_CARBON = CO2.molar_mass / 12.011e-3  # by mass
SQUARE_METRES = {"cm2": 1e-4, "m2": 1.0, "ha": 1e4, "km2": 1e6}
_CELLS = {"cell", "gridcell", "grid", "gridbox", "box"}
_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1.0),
    **dict.fromkeys(("h", "hr", "hour"), 3600.0),
    **dict.fromkeys(("d", "day"), DAY),
}
_CALENDAR_SPANS = {
    **dict.fromkeys(("mo", "mon", "month"), "month"),
    **dict.fromkeys(("a", "y", "yr", "year", "annum"), "year"),
}
# As in gC, "mol C", "kg of carbon" and "t CO2-C". The C of MOLEC is none.
_CARBON = re.compile(r"^(?!MOLEC\b)\s*([A-Za-z]+?)\s*(?:of |[-_])?(?:C|(?i:carbon))(?![\w-])")


@dataclass(frozen=True)
class EmissionUnit:
    """A value times ``factor`` is in kg, per m2 or per cell, per ``span``."""

    factor: float
    per_area: bool
    span: str  # "second", "month", "year", or "period" for the whole time that a value covers
    is_bare_mass: bool  # a mass that does not say of what: for CO2, it might be of the carbon
    molecule: str | None = None  # what a mass of NOx was said to be of; ``factor`` makes it NO2
    is_nox: bool = False

    @property
    def lacks_molecule(self) -> bool:
        """Whether it is a mass of NOx that might be of NO2 or of NO."""
        return self.is_nox and self.is_bare_mass

    def weighed(self, molecule: str | None) -> EmissionUnit:
        """Take a mass of NOx that does not say of what to be of this molecule."""
        if not (molecule and self.lacks_molecule):
            return self
        factor = self.factor * nox.AS_NO2[molecule]
        return replace(self, factor=factor, is_bare_mass=False, molecule=molecule)

    def under(self, basis: nox.Basis | None, path: Path, what: str) -> EmissionUnit:
        """Apply the settings to a mass of NOx, and refuse a contradiction or a doubt."""
        if basis is None or not (self.molecule or self.lacks_molecule):
            return self
        return self.weighed(nox.weighed_as(path, what, self.molecule, basis))

    @property
    def per_second(self) -> float:
        """What makes a steady source's value kg s-1."""
        return self.factor / {"second": 1.0, "month": YEAR / 12, "year": YEAR}[self.span]


def parse_unit(text: str, species: Species) -> EmissionUnit:
    """Read a unit such as ``kg m-2 s-1``, ``molec/cm2/s``, ``Tg CH4 per month`` or ``Tonnes``."""
    unknown = UnitError(f"{text!r} is not a known unit of emission" if text else "it has no unit")
    molecule = None
    if species == NOX and (
        found := nox.IN_UNIT.search(text := unicodedata.normalize("NFKC", text))
    ):
        molecule, text = found[1].upper(), f"{text[: found.start()]} {text[found.end() :]}"
    plain, of_carbon = _plain(text, species), 0
    if species == CO2:
        plain, of_carbon = _CARBON.subn(r"\1 ", plain)
    amount, *divisors = re.findall(r"/|[^\s/]+", plain) or [""]
    # Mg and mg differ by nine orders of magnitude, and Pg and pg by more; elsewhere case is free.
    amount = amount if re.match("M(?i:g|t|mol)|Pg", amount) else amount.lower().removesuffix("s")
    if amount not in _KILOGRAMS | _MOLES:
        raise unknown
    factor = _KILOGRAMS.get(amount) or _MOLES[amount] * species.molar_mass
    if of_carbon and amount in _KILOGRAMS:
        factor *= CO2_PER_CARBON
    is_said = of_carbon or (species != NOX and re.search(spellings(species), text))
    is_bare = amount in _KILOGRAMS and not is_said

    areas, spans, below_the_line = [], [], False
    for divisor in divisors:
        if divisor == "/":
            below_the_line = True
            continue
        if ("-" in divisor) == below_the_line:
            raise unknown
        symbol = divisor.lower().removesuffix("-1").replace("-2", "2")
        if symbol in SQUARE_METRES or symbol in _CELLS:
            factor /= SQUARE_METRES.get(symbol, 1.0)
            areas.append(symbol in SQUARE_METRES)
        elif symbol in _SECONDS or symbol in _CALENDAR_SPANS:
            factor /= _SECONDS.get(symbol, 1.0)
            spans.append(_CALENDAR_SPANS.get(symbol, "second"))
        else:
            raise unknown
    # A mass per area with no time is a burden, not an emission.
    if len(areas) > 1 or len(spans) > 1 or (any(areas) and not spans):
        raise unknown
    span = spans[0] if spans else "period"
    return EmissionUnit(factor, any(areas), span, is_bare, is_nox=species == NOX).weighed(molecule)


def parse_rate(text: str, species: Species) -> EmissionUnit:
    """Read the unit of a steady source."""
    unit = parse_unit(text, species)
    if unit.span == "period":
        raise UnitError(f"{text!r} is over no stated time")
    return unit


def _plain(text: str, species: Species) -> str:
    """Reduce the many ways of writing a unit to symbols, exponents, blanks and slashes."""
    text = unicodedata.normalize("NFKC", text).replace("\u03bc", "u").replace("\u2212", "-")
    text = re.sub(rf"((?i:\bof )|[-_])?{spellings(species)}", " ", text)
    text = re.sub(r"\*\*|[\^{}]", "", text)
    text = re.sub(r"(?i)\bper\b", "/", text)
    text = re.sub(r"(?i)\bgrid[ _-](cell|box)", "cell", text)
    return re.sub(r"[()\[\].*\u00b7]", " ", text)
