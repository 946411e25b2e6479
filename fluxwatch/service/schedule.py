"""The schedule only wakes the service. What is due is for the ledger to say."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Self

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.interval import IntervalTrigger

from fluxwatch.config.operation import ServiceSettings


class Schedule:
    """Calls ``wake``, from a thread of its own, at the settings' times in UTC."""

    def __init__(self, settings: ServiceSettings, wake: Callable[[], None]) -> None:
        origin = datetime.combine(date(2000, 1, 1), settings.wake_at, UTC)
        # A trigger takes the host's zone unless it is given one, whatever the scheduler's.
        self._trigger = IntervalTrigger(
            seconds=60 * settings.wake_minutes, start_date=origin, timezone=UTC
        )
        self._scheduler = BackgroundScheduler(timezone=UTC)
        # By default a wake that is over a second late is dropped.
        self._job = self._scheduler.add_job(wake, self._trigger, misfire_grace_time=None)

    def __enter__(self) -> Self:
        self._scheduler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._scheduler.shutdown(wait=False)

    def realign(self) -> None:
        """Find the next wake anew. After a jump back it would otherwise lie as far ahead."""
        self._job.reschedule(self._trigger)
