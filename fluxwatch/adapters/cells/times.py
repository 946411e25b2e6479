"""Cells as times. Other spellings are rewritten as ISO 8601, which pandas then reads strictly."""

import re
from contextlib import suppress
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from fluxwatch.adapters.cells.text import AmbiguousCellError, distinct
from fluxwatch.core.arrays import Bools, Ints, Times
from fluxwatch.core.units import DAY

DateOrder = Literal["day-first", "month-first"]

_ISO = (
    r"\d{4}(?:-\d\d-|\d\d)\d\d"
    r"(?:[T ](?:[01]\d|2[0-3])(?::?\d\d){0,2}(?:\.\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?"
)
_OFFSET = r"[T ]\d.*(?:Z|[+-]\d\d(?::?\d\d)?)$"
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<name>[a-z]{3})[a-z]*\.?"
_DATES = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?P<one>\d\d?)(?P<dots>\.) ?(?P<two>\d\d?)\. ?{_YEAR}",
    rf"(?P<day>\d\d?)[- ]{_NAME}[- ]{_YEAR}",
    rf"{_NAME} (?P<day>\d\d?),? (?P<year>\d{{4}})",
    rf"(?P<one>\d\d?)/(?P<two>\d\d?)/{_YEAR}",
    r"(?P<one>\d\d?)-(?P<two>\d\d?)-(?P<year>\d{4})",
)
_CLOCK = (
    r"(?:(?:t|,? +|(?<=日)|(?<=\d{8}))(?P<hour>\d\d?)"
    r"(?:[:.]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?)? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<east>\d\d?):?(?P<east_minutes>\d\d)?)?)?$"
)
_SPELLINGS = [re.compile(_WEEKDAY + date + _CLOCK) for date in _DATES]
_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")  # a spreadsheet's count of days, from 1982 to 2091
_SERIAL_ORIGIN = np.datetime64("1899-12-30", "s")


def times(column: pd.Series, order: DateOrder | None) -> tuple[Times, Bools]:
    """Return times or NaT, and which state no offset. The others are turned to UTC.

    With no ``order``, a date such as 01/03/2024 follows any in its column that can be read only
    one way.
    """
    if pd.api.types.is_datetime64_any_dtype(column):
        return _in_utc(column), np.asarray(column.notna() & (column.dt.tz is None))
    text, codes = distinct(column)
    # Unchecked, pandas would also read a bare year, or the word "now".
    if (others := np.flatnonzero(~text.str.fullmatch(_ISO).to_numpy(bool))).size:
        parts = [_parts(cell) for cell in text[others].str.normalize("NFKC").str.lower().to_list()]
        one, two = (np.array([int(p.get(key, 0)) for p in parts]) for key in ("one", "two"))
        if _has_short_year_first(parts):
            parts = [{} if "one" in p else p for p in parts]
        elif order is None:
            order = _order_shown(one, two, is_dotted=any("dots" in p for p in parts))
        if order is None and any("one" in p for p in parts) and (one != two).any():
            doubt, choices = "whose day may come first or second", '"day-first" or "month-first"'
            doubtful = np.isin(codes, others[one != two])
            raise AmbiguousCellError(column, doubtful, doubt, f"date_order to {choices}")
        text[others] = [_as_iso(one, order) for one in parts]
    has_offset = np.asarray(text.str.contains(_OFFSET))
    parsed = np.empty(len(text), "datetime64[ms]")
    # Parsed together, pandas 2 lends one cell's offset to the next that has none.
    for which in (has_offset, ~has_offset):
        parsed[which] = _in_utc(text[which])
    return parsed[codes], (~has_offset & ~np.isnat(parsed))[codes]


def from_zone(local: Times, zone: ZoneInfo) -> Times:
    """Turn clock times into UTC; NaT for those that a change of the clocks skips or repeats."""
    return _in_utc(pd.Series(local).dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT"))


def _parts(cell: str) -> dict[str, str]:
    """Take a time apart; one of no known spelling has no parts."""
    if _SERIAL.fullmatch(cell):
        seconds = round(float(cell.replace(",", ".")) * DAY)
        cell = str(_SERIAL_ORIGIN + np.timedelta64(seconds, "s")).lower()
    for spelling in _SPELLINGS:
        if match := spelling.match(cell):
            return {name: value for name, value in match.groupdict().items() if value}
    return {}


def _as_iso(parts: dict[str, str], order: DateOrder | None) -> str:
    if "one" in parts:
        names = ("day", "month") if order == "day-first" else ("month", "day")
        parts = parts | dict(zip(names, (parts["one"], parts["two"]), strict=True))
    if parts.get("name") in _MONTHS:
        parts = parts | {"month": str(_MONTHS.index(parts["name"]) + 1)}
    if "month" not in parts:
        return ""
    year, hour = int(parts["year"]), int(parts.get("hour", 0))
    if year < 100:
        year += 2000 if year < 70 else 1900
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    day = f"{year}-{parts['month']:0>2}-{parts['day']:0>2}"
    rest = f"{parts.get('minute', '00')}:{parts.get('second', '00').replace(',', '.')}"
    if hour == 24 and not rest.strip("0:."):  # the end of the day, as loggers write it
        with suppress(ValueError):
            day, hour = str(np.datetime64(day) + np.timedelta64(1, "D")), 0
    zone = "Z" if "utc" in parts else ""
    if "sign" in parts:
        zone = f"{parts['sign']}{parts['east']:0>2}:{parts.get('east_minutes', '00')}"
    return f"{day}T{hour:02}:{rest}{zone}"


def _order_shown(one: Ints, two: Ints, *, is_dotted: bool) -> DateOrder | None:
    """Return the order in which some dates are valid, if none is valid only in the other."""
    day_first, month_first = (
        ((a > 12) & (a <= 31) & (b <= 12)).any() for a, b in ((one, two), (two, one))
    )
    if day_first == month_first:
        return "day-first" if is_dotted and not day_first else None  # the custom wherever dots are
    return "day-first" if day_first else "month-first"


def _has_short_year_first(parts: list[dict[str, str]]) -> bool:
    """Spot 24/06/01 and 24/06/02, whose last number changes too often to be the year."""
    short = [p for p in parts if "one" in p and len(p["year"]) == 2]
    return len({p["year"] for p in short}) > len({p["one"] for p in short}) > 0 and all(
        int(p["one"]) > 12 for p in short
    )


def _in_utc(column: pd.Series) -> Times:
    parsed = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce", cache=False)
    return np.asarray(parsed.dt.tz_localize(None), dtype="datetime64[ms]")
