"""Telling what an ICARTT column holds. Names are free, and change even within a campaign."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fluxwatch.adapters.observations.scales import METRES, fraction_scale, is_wet
from fluxwatch.adapters.sifting import can_vanish
from fluxwatch.core.units import SPECIES, UnitError

_FLASKS = {"pfp", "flask", "flasks", "was", "awas", "iwas", "twas", "medusa", "canister"}
_UNCERTAINTY = {"unc", "uncertainty", "err", "error", "sigma", "precision"}
_NOT_AMOUNTS = _UNCERTAINTY | {
    *("sd", "std", "stdev", "stddev", "flag", "qc", "flux", "column", "enhancement"),
    *("delta", "d13c", "13c", "c13", "d14c", "14c", "c14", "d18o", "dd"),
}
_FORMULAS = {"ch2o": "hcho", "h2co": "hcho", "formaldehyde": "hcho", "ozone": "o3"}
_NOT_ALTITUDES = {"agl", "radar", "rad", "ground", "cabin", "terrain", "surface"}
_BY_PRESSURE = {"altp", "palt", "p", "pres", "press", "pressure", "pressurealtitude"}


@dataclass(frozen=True)
class Column:
    """A variable as the header describes it."""

    name: str
    unit: str
    description: str
    scale: float  # turns a cell into ``unit``
    missing: float  # the cell that stands for no value

    @property
    def words(self) -> list[str]:
        """The parts of the name, in lower case."""
        return _words(self.name)

    @property
    def is_mole_fraction(self) -> bool:
        """Whether the unit is a known one, and the air dry."""
        try:
            fraction_scale(self.unit)
        except UnitError:
            return False
        return not is_wet(f"{self.name} {self.description}")


def _words(text: str) -> list[str]:
    return [_FORMULAS.get(word, word) for word in re.findall("[a-z0-9]+", text.lower())]


def of_gas(columns: Sequence[Column], gas: str) -> list[Column]:
    """Return the columns that hold the amount of a gas; of a long-lived one, in whatever unit."""
    # Of the reacting gases, merges also give overhead columns and rates of photolysis.
    first = [] if can_vanish(SPECIES[gas]) else [[gas]]
    return [
        column
        for column in columns[1:]
        if (column.words[:1] in first or (gas in column.words and column.is_mole_fraction))
        and _NOT_AMOUNTS.isdisjoint(column.words)
    ]


def rank(column: Column) -> tuple[bool, bool]:
    """Order a gas's columns: a known unit comes first, and then in situ before flasks."""
    # In a description, "was" is more likely a verb than the whole-air sampler.
    words = {*column.words, *(set(_words(column.description)) - {"was"})}
    return not column.is_mole_fraction, not _FLASKS.isdisjoint(words)


def uncertainty_of(columns: Sequence[Column], gas: Column) -> Column | None:
    """Return the column that is named as a gas's, with a word for uncertainty added."""
    for column in columns:
        rest = [word for word in column.words if word not in _UNCERTAINTY]
        if rest == gas.words != column.words and column.is_mole_fraction:
            return column
    return None


def of_position(columns: Sequence[Column]) -> dict[str, list[Column]]:
    """Return the columns of each coordinate, best first: a measured altitude before pressure's."""
    altitudes = [
        column
        for column in _named(columns, "(g|gg|gps|msl|p|pressure)?alt(itude|p)?")
        if _NOT_ALTITUDES.isdisjoint(column.words)
    ]
    altitudes.sort(
        key=lambda one: (one.unit.lower() not in METRES, not _BY_PRESSURE.isdisjoint(one.words))
    )
    return {
        "longitude": _named(columns, "(g|gg|gps)?lon(g|gitude)?"),
        "latitude": _named(columns, "(g|gg|gps)?lat(itude)?"),
        "altitude": altitudes,
    }


def of_stop(columns: Sequence[Column]) -> Column | None:
    """Return the column of the time at which each sample ends."""
    return next(iter(_named(_named(columns[1:], "stop|end"), "utc|time")), None)


def needed(columns: Sequence[Column]) -> list[Column]:
    """Return the few among a merge's hundreds of columns that reading any gas can need."""
    gases = [column for gas in SPECIES for column in of_gas(columns, gas)]
    errors = [uncertainty_of(columns, gas) for gas in gases]
    position = [column for found in of_position(columns).values() for column in found]
    return list(filter(None, [columns[0], of_stop(columns), *gases, *errors, *position]))


def _named(columns: Sequence[Column], word: str) -> list[Column]:
    return [one for one in columns if any(re.fullmatch(word, part) for part in one.words)]
