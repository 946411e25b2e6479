"""Keeping the tables that were last read, since each serves several gases and days."""

from collections.abc import Callable, Hashable

import numpy as np

from fluxwatch.core.observations import Reading
from fluxwatch.core.windows import HOUR

Readings = dict[str, Reading]  # by gas

_ROWS, _LONG_TABLES, _SMALL_TABLES = 2_000_000, 256, 4000


class Remembered:
    """A cache with room for many long tables, but only for weeks of a network's daily files."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Readings, float]] = {}  # the least recent first
        self._used = 0.0

    def get(self, key: Hashable, read: Callable[[], Readings]) -> Readings:
        """Return what is kept under a key, reading it if need be."""
        if (entry := self._entries.pop(key, None)) is None:
            readings = read()
            entry = readings, _share(readings)
            self._used += entry[1]
        while self._used > 1 and self._entries:
            self._used -= self._entries.pop(next(iter(self._entries)))[1]
        self._entries[key] = entry
        return entry[0]


def _share(readings: Readings) -> float:
    starts = np.concatenate([one.kept.start for one in readings.values()])
    if starts.size and starts.max() - starts.min() > 48 * HOUR:
        return 1 / _LONG_TABLES
    return max(starts.size / _ROWS, 1 / _SMALL_TABLES)
