"""The periods that an inventory's values cover.

Dates of other calendars keep their labels: February of a year without leap days is the real
February, 29 days long if need be, and 28 February there lasts until 1 March.
"""

import re
from calendar import monthrange
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

import cftime
import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.windows import HOUR, INSTANT, Window, dates_of, following

UNDATED = 1  # the year given to values that hold in any year

Stamp = Any  # a datetime, of Python or of cftime
_SPANS = {"month": "M", "year": "Y"}


def whole(span: str, instant: date | np.datetime64) -> Window:
    """Return the "month" or the "year" in which an instant lies."""
    start = np.datetime64(instant).astype(f"datetime64[{_SPANS[span]}]")
    return Window(start.astype("datetime64[ms]"), following(start).astype("datetime64[ms]"))


def span_of(period: Window) -> str | None:
    """Say whether a period is exactly a "month" or a "year"."""
    return next((span for span in _SPANS if period == whole(span, period.start)), None)


def days_of(period: Window) -> list[date]:
    """Return the days that a period touches."""
    return dates_of(period.start, period.end - INSTANT)


def year_of(period: Window) -> int:
    """Return the year in which a period begins."""
    return int(str(period.start)[:4])


def in_year(day: date, year: int) -> date:
    """Return the same day of another year, where 29 February may have to be the 28th."""
    return date(year, day.month, min(day.day, monthrange(year, day.month)[1]))


def same_days(day: date, years: Iterable[int]) -> list[date]:
    """Return the same day of each of some years, the nearest first."""
    return [in_year(day, year) for year in sorted(years, key=lambda year: abs(year - day.year))]


def nearest_in_season(day: date, others: Iterable[date]) -> date:
    """Return the day that is nearest in the course of the year, and then in time."""

    def remoteness(other: date) -> tuple[int, int]:
        apart = abs(other.timetuple().tm_yday - day.timetuple().tm_yday)
        return min(apart, 365 - apart), abs((other - day).days)

    return min(others, key=remoteness)


def label(period: Window) -> str:
    """Name a period as briefly as it allows: 2019, 2019-07 or 2019-07-22."""
    return str(period.start)[: {"year": 4, "month": 7, None: 10}[span_of(period)]]


def decode(offsets: Floats, bounds: Floats | None, units: str, calendar: str) -> list[Window]:
    """Return the period of each step of a CF time axis, or raise ``ValueError``.

    A single stamp without bounds gives a period of no length: only the stamps of a sector's
    other files can tell whether it stands for a day, a month or a year.
    """
    if bounds is not None and np.all(bounds[:, 1] > bounds[:, 0]):
        starts, ends = (_stamps(side, units, calendar) for side in bounds.T)
        return [_bounded(_instant(a), _instant(b)) for a, b in zip(starts, ends, strict=True)]
    stamps = _stamps(offsets, units, calendar)
    if len(stamps) == 1:
        return [Window(_instant(stamps[0]), _instant(stamps[0]))]
    return periods_around(stamps)


def periods_around(stamps: Sequence[Stamp]) -> list[Window]:
    """Return the periods that stamps stand for, wherever in its period each one lies."""
    steps = [later - earlier for earlier, later in pairwise(sorted(set(stamps)))]
    if not steps:
        yearly = (stamps[0].month, stamps[0].day) in ((1, 1), (7, 1), (7, 2))
        steps = [timedelta(days=365 if yearly else 31)]
    step = min(steps)
    if step >= timedelta(days=27):
        span = "year" if step >= timedelta(days=350) else "month"
        return [whole(span, _instant(stamp.replace(day=1))) for stamp in stamps]
    starts = [
        stamp - timedelta(hours=stamp.hour, minutes=stamp.minute) % min(step, timedelta(days=1))
        for stamp in stamps
    ]
    return [Window(_instant(start), _instant(start + step)) for start in starts]


def _stamps(offsets: Floats, units: str, calendar: str) -> list[Stamp]:
    if not (offsets.size and np.isfinite(offsets).all()):
        raise ValueError("times are missing")
    if long := re.match(r"(month|year)s? since (\d+)(?:-(\d+))?", units):
        # cftime refuses months and years, whose lengths vary; inventories mean calendar ones.
        months = np.floor(offsets * (12 if long[1] == "year" else 1) + 1e-3).astype(int)
        months += 12 * int(long[2]) + int(long[3] or 1) - 1
        return [cftime.datetime(m // 12, m % 12 + 1, 1, calendar="360_day") for m in months]
    # Fractions of a day are inexact, so stamps are rounded to the minute.
    stamps = cftime.num2date(offsets, units, calendar) + timedelta(seconds=30)
    return [stamp.replace(second=0, microsecond=0) for stamp in stamps]


def _instant(stamp: Stamp) -> np.datetime64:
    """Return the real instant with a stamp's label; 30 February is the end of that month."""
    month = whole("month", date(max(stamp.year, UNDATED), stamp.month, 1))
    since = timedelta(days=stamp.day - 1, hours=stamp.hour, minutes=stamp.minute)
    return min(month.start + np.timedelta64(since, "ms"), month.end)


def _bounded(start: np.datetime64, end: np.datetime64) -> Window:
    """Complete a month or a year whose upper bound names its last day."""
    if end < start:
        raise ValueError("a period ends before it starts")
    for span in _SPANS:
        period = whole(span, start)
        if start == period.start and period.end - 24 * HOUR <= end < period.end:
            return period
    return Window(start, end)
