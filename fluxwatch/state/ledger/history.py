"""How the tasks have fared, kept here so that a restart does not reset the metrics."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Ending(NamedTuple):
    """How a task last ended."""

    task: str
    succeeded: float | None  # when it last ended well
    finished: float
    fault: str | None
    message: str  # why it failed, or what it is waiting for


class Incident(NamedTuple):
    """How often one fault has struck one stage, and when and how it last did."""

    stage: str
    fault: str
    times: int
    time: float
    message: str


@dataclass(frozen=True)
class History:
    """The tables ``tasks``, ``stages`` and ``incidents``."""

    _db: sqlite3.Connection

    def endings(self) -> dict[str, Ending]:
        """Return each task's last ending."""
        return {row[0]: Ending(*row) for row in self._db.execute("SELECT * FROM tasks")}

    def durations(self) -> dict[str, float]:
        """Return the seconds that each stage last took."""
        return dict(self._db.execute("SELECT * FROM stages"))

    def incidents(self) -> list[Incident]:
        """Return the incidents, newest first."""
        rows = self._db.execute("SELECT * FROM incidents ORDER BY time DESC")
        return [Incident(*row) for row in rows]

    def enter(
        self, endings: list[Ending], durations: Mapping[str, float], incidents: list[Incident]
    ) -> None:
        """Record news: endings and durations replace the old ones, and incidents add up."""
        with self._db:
            self._db.executemany(
                "INSERT INTO tasks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
                "succeeded = coalesce(excluded.succeeded, succeeded), "
                "finished = excluded.finished, fault = excluded.fault, message = excluded.message",
                endings,
            )
            self._db.executemany("INSERT OR REPLACE INTO stages VALUES (?, ?)", durations.items())
            self._db.executemany(
                "INSERT INTO incidents VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
                "count = count + excluded.count, time = excluded.time, message = excluded.message",
                incidents,
            )
