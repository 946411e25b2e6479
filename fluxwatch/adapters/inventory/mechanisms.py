"""The species into which chemical mechanisms split NMVOC."""

import re
from collections.abc import Collection
from dataclasses import replace

from fluxwatch.core.units import NMVOC, Species

#: Grams a mole. A lumped species has its usual compound's, and a carbon bond those of its atoms.
#: Methane, what is not volatile, and tracers that repeat other species are no part of NMVOC.
MECHANISMS: dict[str, dict[str, float]] = {
    "CB": {
        "PAR": 14.0, "UNR": 14.0, "NR": 14.0, "OLE": 27.0, "IOLE": 56.1, "KET": 28.0, "ETH": 28.1,
        "ETHA": 30.1, "ETHY": 26.0, "PRPA": 44.1, "BENZ": 78.1, "TOL": 92.1, "XYL": 106.2,
        "XYLMN": 106.2, "NAPH": 128.2, "FORM": 30.0, "ALD2": 44.1, "ALDX": 43.0, "ACET": 58.1,
        "MEOH": 32.0, "ETOH": 46.1, "FACD": 46.0, "AACD": 60.1, "ISOP": 68.1, "TERP": 136.2,
        "APIN": 136.2,
    },
    "RADM": {
        "ETH": 30.1, "HC3": 44.1, "HC5": 72.2, "HC8": 114.2, "OL2": 28.1, "OLT": 42.1, "OLI": 56.1,
        "ISO": 68.1, "TOL": 92.1, "XYL": 106.2, "CSL": 108.1, "HCHO": 30.0, "ALD": 44.1,
        "KET": 72.1, "GLY": 58.0, "MGLY": 72.1, "MACR": 70.1, "MVK": 70.1, "ORA1": 46.0,
        "ORA2": 60.1,
    },
    "SAPRC": {
        "ALK1": 30.1, "ALK2": 36.7, "ALK3": 58.6, "ALK4": 77.6, "ALK5": 118.9, "ARO1": 95.2,
        "ARO2": 118.7, "OLE1": 72.3, "OLE2": 75.8, "ETHE": 28.1, "ETHENE": 28.1, "ACYE": 26.0,
        "BENZ": 78.1, "ISOP": 68.1, "ISOPRENE": 68.1, "TERP": 136.2, "TRP1": 136.2, "HCHO": 30.0,
        "CCHO": 44.1, "RCHO": 58.1, "BALD": 106.1, "ACET": 58.1, "MEK": 72.1, "PRD2": 116.2,
        "PROD2": 116.2, "MEOH": 32.0, "ETOH": 46.1, "FACD": 46.0, "AACD": 60.1, "PACD": 74.1,
        "GLY": 58.0, "MGLY": 72.1, "BACL": 86.1, "PHEN": 94.1, "CRES": 108.1, "MACR": 70.1,
        "METHACRO": 70.1, "MVK": 70.1, "IPRD": 100.1, "ISOPROD": 100.1,
    },
}  # fmt: skip
_FEWEST = 3  # fewer such names in a file are chance: PAR is a kind of light too


def organic(mechanism: str, name: str) -> Species | None:
    """Return NMVOC with the molar mass of one species of a mechanism, such as CB05's PAR."""
    grams = MECHANISMS.get(re.split(r"\d", mechanism.upper())[0], {}).get(name.upper())
    return replace(NMVOC, molar_mass=grams / 1e3) if grams else None


def organics_among(variables: Collection[str]) -> dict[str, tuple[str, str]]:
    """Return the mechanism that fits a file best, and the species, by each variable that is one."""
    fits = [
        {
            variable: (mechanism, word)
            for variable in variables
            for word in re.findall(r"[^\W_]+", variable.upper())
            if word in known
        }
        for mechanism, known in MECHANISMS.items()
    ]
    best = max(fits, key=lambda fit: len(set(fit.values())))
    return best if len(set(best.values())) >= _FEWEST else {}
