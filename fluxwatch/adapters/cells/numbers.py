"""Cells as numbers and durations, with either decimal mark."""

from collections.abc import Iterable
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


def decimal_mark_of(small: Iterable[pd.Series]) -> DecimalMark | None:
    """Return the mark used in columns whose numbers are too small to be grouped, if only one is."""
    texts = [distinct(one)[0] for one in small if not pd.api.types.is_numeric_dtype(one)]
    return _only_mark(pd.concat(texts)) if texts else None


def numbers(column: pd.Series, mark: DecimalMark | None, *, is_small: bool = False) -> Floats:
    """Return the cells as numbers: NaN where one is missing, and infinity where unreadable.

    A cell such as 1,950 follows the rest of its column, or else the table's decimal ``mark``. In a
    column that ``is_small``, any mark is the decimal one.
    """
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column, dtype=np.float64)
    text, codes = distinct(column)
    return _marked(_parse(text, column, codes, mark, is_small), text)[codes]


def durations(column: pd.Series, mark: DecimalMark | None) -> Floats:
    """Return seconds from cells such as 3600, "1h" or "0:30:00", marked as by ``numbers``."""
    if pd.api.types.is_timedelta64_dtype(column):
        return numbers(column.dt.total_seconds(), mark)
    text, codes = distinct(column)
    parts = text.str.lower().str.extract(r"^(?P<amount>.*?)\s*(?P<unit>[a-z]*)$")
    seconds = _parse(parts["amount"].fillna(""), column, codes, mark) * parts["unit"].map(
        _SECONDS
    ).astype("Float64")
    clock = text.str.extract(r"^(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d)$").astype("Float64")
    on_clock = clock[0].fillna(0) * DAY + clock[1] * 3600 + clock[2] * 60 + clock[3]
    return _marked(on_clock.fillna(seconds), text)[codes]


def _parse(
    text: pd.Series,
    column: pd.Series,
    codes: Ints,
    mark: DecimalMark | None,
    is_small: bool = False,
) -> pd.Series:
    if mark != "," and _where(text, _PLAIN).all():  # as in most tables
        return pd.to_numeric(text, errors="coerce").astype("Float64")
    text = text.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace(rf"{_SPACE}(\d{{3}})\b", r"\1", regex=True)
    if not is_small:
        either = _where(text, _EITHER)
        grouped = {one: _where(text, pattern) & ~either for one, pattern in _GROUPED_BY.items()}
        for one, which in grouped.items():
            text = text.mask(which, text.str.replace(one, ""))
        mark = _only_mark(text[~either]) or mark
        doubtful = either & _where(text, ".*,.*")
        if mark is None and doubtful.any():
            doubt = "whose comma may mark decimals or thousands"
            raise AmbiguousCellError(column, doubtful[codes], doubt, 'decimal_mark to "," or "."')
        text = text.mask(either, text.str.replace("." if mark == "," else ",", ""))
    return pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype("Float64")


def _only_mark(text: pd.Series) -> DecimalMark | None:
    # Fill values such as -999.99 often keep their point in a table of commas.
    point, comma = (_where(text, rf"(?:\+|-[0-8])?\d*\{mark}\d+(?:[eE].*)?").any() for mark in ".,")
    return None if point == comma else "." if point else ","


def _where(text: pd.Series, pattern: str) -> Bools:
    return np.asarray(text.str.fullmatch(pattern), dtype=bool)


def _marked(parsed: pd.Series, text: pd.Series) -> Floats:
    values = parsed.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isnan(values) & ~np.asarray(text.str.lower().isin(_MISSING)), np.inf, values)
