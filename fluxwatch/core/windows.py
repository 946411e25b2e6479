"""Half-open spans of UTC time, and how they tile a day."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from fluxwatch.core.arrays import Bools, Floats, Times

HOUR = np.timedelta64(3_600_000, "ms")
INSTANT = np.timedelta64(1, "ms")  # the shortest time that is told apart
EPOCH = np.datetime64(0, "ms")


def seconds(duration: np.timedelta64) -> float:
    """Return a duration in seconds."""
    return float(duration / np.timedelta64(1, "s"))


@dataclass(frozen=True)
class Window:
    """The times from ``start`` up to, but not including, ``end``."""

    start: np.datetime64
    end: np.datetime64

    @classmethod
    def of_day(cls, day: date, origin_hour: int = 0) -> Window:
        """Return the 24 hours of ``day``, which begin ``origin_hour`` after its UTC midnight."""
        start = np.datetime64(day, "ms") + origin_hour * HOUR
        return cls(start, start + 24 * HOUR)

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return seconds(self.end - self.start)

    @property
    def middle(self) -> np.datetime64:
        """The instant halfway through."""
        return self.start + (self.end - self.start) // 2

    def split(self, hours: int) -> list[Window]:
        """Tile this window with windows of ``hours``, which must divide it."""
        starts = np.arange(self.start, self.end, hours * HOUR)
        return [Window(start, start + hours * HOUR) for start in starts]

    def contains(self, times: Times) -> Bools:
        """Say which of ``times`` lie inside."""
        return (times >= self.start) & (times < self.end)

    def elapsed(self, times: Times) -> Floats:
        """Return the seconds from the start to each of ``times``."""
        return (times - self.start) / np.timedelta64(1, "s")


def following(period: np.datetime64) -> np.datetime64:
    """Return the next year, month or day, whichever ``period`` is in units of."""
    return np.datetime64(period + np.ones((), period.dtype.str.replace("M8", "m8")))


def dates_of(first: np.datetime64, last: np.datetime64) -> list[date]:
    """Return the UTC dates from one instant's to another's, both included."""
    start, end = np.array([first, last]).astype("datetime64[D]")
    return list(np.arange(start, following(end)).tolist())


def solar_hour(times: Times, lon: Floats) -> Floats:
    """Return local mean solar time in hours, from 0 up to 24, at longitudes in degrees."""
    return ((times - EPOCH) / HOUR + lon / 15.0) % 24.0
