"""Cells as units of a gas's amount: mole fractions, or masses in a volume."""

import re
import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd

from fluxwatch.adapters.cells.text import AmbiguousCellError, distinct
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.monitors import MONITORED, microgram
from fluxwatch.core.units import Species, UnitError, mole_fraction_scale

REFERENCE = "reference_celsius, such as 20 for the EU or 25 for China and the US"
# A spreadsheet that takes UTF-8 for Latin-1 puts an A with a circumflex before each odd sign.
_MASS = re.compile(r"(?P<prefix>(?:â)?\N{GREEK SMALL LETTER MU}|u|micro|m|milli)g(?:rams?)?"
                   r"(?:/n?mâ?3|\.?m[-\N{MINUS SIGN}]3)")  # fmt: skip


def scales(column: pd.Series, species: Species, celsius: float | None) -> tuple[Floats, Bools]:
    """Return each cell's unit in mol/mol or NaN, and which are masses at ``celsius`` and 1 atm."""
    text, codes = distinct(column)
    fractions, micrograms = (
        np.array([read(unit) for unit in text], dtype=float)[codes]
        for read in (_fraction, _micrograms)
    )
    is_mass = ~np.isnan(micrograms) & (species in MONITORED)
    if not is_mass.any():
        return fractions, is_mass
    if celsius is None:
        doubt = "whose volume each network refers to a temperature of its own"
        raise AmbiguousCellError(column, is_mass, doubt, REFERENCE)
    return np.where(is_mass, micrograms * microgram(species, celsius), fractions), is_mass


def _fraction(unit: str) -> float:
    with suppress(UnitError):
        return mole_fraction_scale(unit)
    return np.nan


def _micrograms(unit: str) -> float:
    match = _MASS.fullmatch(re.sub(r"[\s^*]", "", unicodedata.normalize("NFKC", unit).lower()))
    return np.nan if not match else 1e3 if match["prefix"] in ("m", "milli") else 1.0
