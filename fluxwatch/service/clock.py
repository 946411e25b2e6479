"""The time of day, with a guard against a system clock that jumps."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

_JUMP = 300.0  # s; time servers correct smaller errors as a matter of course
_TRUSTED_AFTER = 6 * 3600.0  # s


def _since_boot() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)  # unlike monotonic(), it counts a suspension


class Clock:
    """The system's clock, except that for some hours after a jump the earlier time counts.

    A clock that is wrongly ahead would close deadlines and make days final, which cannot be undone.
    One that is behind only delays them.
    """

    def __init__(
        self, wall: Callable[[], float] = time.time, steady: Callable[[], float] = _since_boot
    ) -> None:
        self._wall, self._steady = wall, steady
        self._trusted = self._offset = wall() - steady()
        self._jumped_at = steady()

    @property
    def is_in_doubt(self) -> bool:
        """Whether the system's clock has jumped lately, and has not come back."""
        return abs(self._offset - self._trusted) > _JUMP

    def watch(self) -> float:
        """Return the seconds by which the system's clock has jumped since the last look, or 0."""
        steady = self._steady()
        offset = self._wall() - steady
        jump, self._offset = offset - self._offset, offset
        if has_jumped := abs(jump) > _JUMP:
            self._jumped_at = steady
        if not self.is_in_doubt or steady - self._jumped_at > _TRUSTED_AFTER:
            self._trusted = offset
        return jump if has_jumped else 0.0

    def now(self) -> datetime:
        """Return the time that deadlines are held against."""
        return datetime.fromtimestamp(self._steady() + min(self._offset, self._trusted), UTC)
