"""Turning time stamps into the spans that they stand for."""

import re

import numpy as np

from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.units import DAY

#: Units of time in seconds, under their names in the singular.
SECONDS = {
    "nanosecond": 1e-9, "microsecond": 1e-6, "millisecond": 1e-3,
    "second": 1.0, "minute": 60.0, "hour": 3600.0, "day": DAY, "week": 7 * DAY,
}  # fmt: skip
EPOCH = np.datetime64(0, "ms")
_NEVER = np.datetime64("NaT", "ms")
_LONGEST = 1e11  # s; any more is a fill value, and would overflow
_SHARES = {
    "beginning|start|begin": 0.0,
    "mid|middle|mid-?point|centre|center": 0.5,
    "end|stop": 1.0,
}


def later(times: Times | np.datetime64, seconds: Floats | float) -> Times:
    """Add seconds, to the millisecond; NaN gives NaT."""
    known = np.abs(seconds) < _LONGEST
    steps = np.rint(1000 * np.where(known, seconds, 0.0)).astype("timedelta64[ms]")
    return np.where(known, times + steps, _NEVER)


def from_components(parts: Floats) -> Times:
    """Read ``[row, 6]`` from the year to the second, with NaT for what the calendar lacks."""
    within = (parts >= [1800, 1, 1, 0, 0, 0]) & (parts < [2200, 13, 32, 24, 60, 61])
    sound = np.asarray(within.all(axis=1))
    year, month, day, hour, minute, second = np.where(sound[:, None], parts, 1.0).T
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    sound &= days < months + np.timedelta64(1, "M")
    return later(days, np.where(sound, 3600 * hour + 60 * minute + second, np.nan))


def share_before(description: str) -> float | None:
    """Return how much of a span lies before its stamp, by the first word that tells."""
    found = [
        (match.start(), share)
        for words, share in _SHARES.items()
        if (match := re.search(f"(?<![a-z])({words})(?![a-z])", description.lower()))
    ]
    return min(found)[1] if found else None


def span_around(stamps: Times, seconds: Floats | float, share: float) -> tuple[Times, Times]:
    """Return the start and end of spans of which ``share`` lies before the stamp."""
    start = later(stamps, -share * seconds)
    return start, later(start, seconds)


def calendar_span(stamps: Times, unit: str) -> tuple[Times, Times]:
    """Return the start and end of each stamp's day (``D``), month (``M``) or year (``Y``)."""
    first = stamps.astype(f"datetime64[{unit}]")
    step = np.ones((), dtype=f"timedelta64[{unit}]")
    return first.astype("datetime64[ms]"), (first + step).astype("datetime64[ms]")
