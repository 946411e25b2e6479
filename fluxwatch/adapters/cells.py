"""Reading a table's columns as text, numbers, times and durations.

Columns repeat themselves, so each distinct cell is parsed once.
"""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from fluxwatch.core.arrays import Bools, Floats, Ints, Times
from fluxwatch.core.units import DAY

_MISSING = ("", "-", "na", "n/a", "nan", "none", "null")
_DATE = r"\d{4}-?\d\d-?\d\d(?:$|[T ])"
_OFFSET = r"[T ]\d.*(?:Z|[+-]\d\d(?::?\d\d)?)$"
_SECONDS = {
    **dict.fromkeys(("", "s", "sec", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), DAY),
}


def labels(column: pd.Series) -> pd.Categorical:
    """Return the cells as text without outer spaces; an empty cell is ``""``."""
    text, codes = _distinct(column)
    return pd.Categorical(text).take(codes)


def numbers(column: pd.Series) -> Floats:
    """Return the cells as numbers: NaN where one is missing, and infinity where unreadable."""
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column, dtype=np.float64)
    text, codes = _distinct(column)
    return _marked(pd.to_numeric(text, errors="coerce"), text)[codes]


def durations(column: pd.Series) -> Floats:
    """Return seconds from cells such as 3600, "1h" or "30 min", marked as by ``numbers``."""
    if pd.api.types.is_timedelta64_dtype(column):
        return numbers(column.dt.total_seconds())
    text, codes = _distinct(column)
    parts = text.str.lower().str.extract(r"^(?P<amount>.*?)\s*(?P<unit>[a-z]*)$")
    seconds = pd.to_numeric(parts["amount"], errors="coerce") * parts["unit"].map(_SECONDS)
    return _marked(seconds, text)[codes]


def times(column: pd.Series) -> tuple[Times, Bools]:
    """Return ISO 8601 times or NaT, and which state no offset. The others are turned to UTC."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return _in_utc(column), np.asarray(column.notna() & (column.dt.tz is None))
    text, codes = _distinct(column)
    # pandas would also read a bare year, or the word "now".
    text = text.where(text.str.match(_DATE), "")
    has_offset = np.asarray(text.str.contains(_OFFSET))
    parsed = np.empty(len(text), "datetime64[ms]")
    # Parsed together, pandas 2 lends one cell's offset to the next that has none.
    for which in (has_offset, ~has_offset):
        parsed[which] = _in_utc(text[which])
    return parsed[codes], (~has_offset & ~np.isnat(parsed))[codes]


def from_zone(local: Times, zone: ZoneInfo) -> Times:
    """Turn clock times into UTC; NaT for those that a change of the clocks skips or repeats."""
    return _in_utc(pd.Series(local).dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT"))


def _distinct(column: pd.Series) -> tuple[pd.Series, Ints]:
    """Return the distinct cells as stripped text, and each row's place among them."""
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    return pd.Series(cells).astype("string[pyarrow]").fillna("").str.strip(), codes


def _marked(parsed: pd.Series, text: pd.Series) -> Floats:
    values = parsed.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isnan(values) & ~np.asarray(text.str.lower().isin(_MISSING)), np.inf, values)


def _in_utc(column: pd.Series) -> Times:
    parsed = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce", cache=False)
    return np.asarray(parsed.dt.tz_localize(None), dtype="datetime64[ms]")
