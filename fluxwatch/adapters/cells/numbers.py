"""Cells as numbers and durations, with either decimal mark."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from fluxwatch.adapters.cells.text import AmbiguousCellError, distinct
from fluxwatch.core.arrays import Bools, Floats, Ints
from fluxwatch.core.units import DAY

DecimalMark = Literal[".", ","]

_MISSING = ("", "-", "\N{EN DASH}", "na", "n/a", "#n/a", "nan", "none", "null")
_SPACE = "[ '\N{RIGHT SINGLE QUOTATION MARK}]"
_PLAIN = r"-?\d*\.?\d*"
_EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,950: nearly two, or nearly two thousand
_GROUPED_BY = {
    ",": r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?",
    ".": r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?",
}
_SECONDS = {
    **dict.fromkeys(("", "s", "sec", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), DAY),
}


@dataclass(frozen=True)
class NumberStyle:
    """What a table shows of how its numbers are written."""

    marks: frozenset[str]  # the decimal marks that it is seen to use
    has_semicolons: bool = False  # as have files from where the comma is that mark

    @classmethod
    def of(cls, table: pd.DataFrame, amounts: list[str], mark: DecimalMark | None) -> NumberStyle:
        """Look at the positions and the columns of ``amounts``, unless the ``mark`` is known."""
        if mark:
            return cls(frozenset(mark))
        marks: set[str] = set()
        for name in ("lon", "lat", *amounts):
            if not pd.api.types.is_numeric_dtype(table[name]):
                text = distinct(table[name])[0]
                marks |= _marks_in(text[~_where(text, _EITHER)] if name in amounts else text)
        return cls(frozenset(marks), table.attrs.get("separator") == ";")

    def is_decimal(self, mark: str) -> bool | None:
        """Say whether the one mark in 1,950 or 1.950 is decimal; None if that is left open."""
        if self.marks == {","}:
            return mark == ","
        if self.marks == {"."} and (mark == "." or not self.has_semicolons):
            return mark == "."
        return True if mark == "." and not self.marks and not self.has_semicolons else None


def numbers(column: pd.Series, style: NumberStyle, *, is_small: bool = False) -> Floats:
    """Return the cells as numbers: NaN where one is missing, and infinity where unreadable.

    A cell such as 1,950 follows the rest of its column, or else the table's ``style``. In a
    column that ``is_small``, any mark is the decimal one.
    """
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column, dtype=np.float64)
    text, codes = distinct(column)
    return _marked(_parse(text, column, codes, style, is_small), text)[codes]


def durations(column: pd.Series, style: NumberStyle) -> Floats:
    """Return seconds from cells such as 3600, "1h" or "0:30:00", marked as by ``numbers``."""
    if pd.api.types.is_timedelta64_dtype(column):
        return numbers(column.dt.total_seconds(), style)
    text, codes = distinct(column)
    parts = text.str.lower().str.extract(r"^(?P<amount>.*?)\s*(?P<unit>[a-z]*)$")
    seconds = _parse(parts["amount"].fillna(""), column, codes, style) * parts["unit"].map(
        _SECONDS
    ).astype("Float64")
    clock = text.str.extract(r"^(?:(\d+) days?,? )?(\d+):(\d\d)(?::(\d\d))?$").astype("Float64")
    on_clock = clock[0].fillna(0) * DAY + clock[1] * 3600 + clock[2] * 60 + clock[3].fillna(0)
    return _marked(on_clock.fillna(seconds), text)[codes]


def _parse(
    text: pd.Series, column: pd.Series, codes: Ints, style: NumberStyle, is_small: bool = False
) -> pd.Series:
    if style.is_decimal(".") and _where(text, _PLAIN).all():  # as in most tables
        return pd.to_numeric(text, errors="coerce").astype("Float64")
    text = text.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace(rf"{_SPACE}(\d{{3}})\b", r"\1", regex=True)
    either = _where(text, _EITHER)
    if len(own := _marks_in(text[~either])) == 1:
        style = NumberStyle(frozenset(own))
    for mark, pattern in {} if is_small else _GROUPED_BY.items():
        grouped, is_decimal = _where(text, pattern), style.is_decimal(mark)
        doubtful = either & _where(text, rf".*\{mark}.*")
        if is_decimal is None and doubtful.any():
            doubt = "whose mark may be for decimals or for thousands"
            raise AmbiguousCellError(column, doubtful[codes], doubt, 'decimal_mark to "," or "."')
        grouped = np.where(either, doubtful & (not is_decimal), grouped)
        text = text.mask(grouped, text.str.replace(mark, ""))
    return pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype("Float64")


def _marks_in(text: pd.Series) -> set[str]:
    """Return the decimal marks that cells show, by having one or by being grouped by the other."""
    found = set()
    for mark, other in ".,", ",.":
        # Fill values such as -999.99 often keep their point in a table of commas.
        plain = _where(text, rf"(?:\+|-[0-8])?[\d ]*\{mark}\d+(?:[eE].*)?")
        if (plain | (_where(text, _GROUPED_BY[other]) & ~_where(text, _EITHER))).any():
            found.add(mark)
    return found


def _where(text: pd.Series, pattern: str) -> Bools:
    return np.asarray(text.str.fullmatch(pattern), dtype=bool)


def _marked(parsed: pd.Series, text: pd.Series) -> Floats:
    values = parsed.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isnan(values) & ~np.asarray(text.str.lower().isin(_MISSING)), np.inf, values)
