"""The days that have run, and the inputs of each."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple


class Use(NamedTuple):
    """One file that a day met."""

    role: str
    origin: str  # its path in the input folders
    sha256: str
    fate: str
    archived: bool
    first: float | None
    last: float | None


class Met(NamedTuple):
    """What a day was offered in one role."""

    signatures: list[str]
    digest: str  # of the arrays that the model got from them


@dataclass(frozen=True)
class Days:
    """The tables ``days`` and ``inputs``."""

    _db: sqlite3.Connection

    def last_complete(self) -> date | None:
        """Return the day that the ensemble has reached."""
        return self._day("SELECT max(day) FROM days WHERE checkpoint IS NOT NULL")

    def reach(self) -> date | None:
        """Return the newest day that has ever run. During a replay it lies ahead."""
        return self._day("SELECT max(day) FROM days")

    def horizon(self) -> date | None:
        """Return the oldest day that can be replayed."""
        return self._day("SELECT min(day) FROM days WHERE replayable")

    def checkpoints(self, since: date = date.min) -> dict[date, str]:
        """Return the complete days, oldest first, with their checkpoints' checksums."""
        query = "SELECT day, checkpoint FROM days WHERE checkpoint IS NOT NULL AND day >= ?"
        rows = self._db.execute(f"{query} ORDER BY day", (str(since),))
        return {date.fromisoformat(day): checksum for day, checksum in rows}

    def summaries(self, count: int) -> dict[date, dict[str, Any]]:
        """Return the summaries of the newest days, newest first."""
        rows = self._db.execute("SELECT day, summary FROM days ORDER BY day DESC LIMIT ?", (count,))
        return {date.fromisoformat(day): json.loads(summary) for day, summary in rows}

    def met(self, day: date) -> dict[str, Met]:
        """Return what a day that has run was offered, by role."""
        (text,) = self._db.execute("SELECT met FROM days WHERE day = ?", (str(day),)).fetchone()
        return {role: Met(*one) for role, one in json.loads(text).items()}

    def uses(self, first: date, last: date = date.max) -> list[Use]:
        """Return the files that the days from ``first`` to ``last`` met."""
        query = f"SELECT DISTINCT {', '.join(Use._fields)} FROM inputs WHERE day BETWEEN ? AND ?"
        return [Use(*row) for row in self._db.execute(query, (str(first), str(last)))]

    def complete(
        self,
        day: date,
        checkpoint: str,
        uses: Iterable[Use],
        met: Mapping[str, Met],
        summary: Mapping[str, Any],
    ) -> None:
        """Record a day whose checkpoint is on disk, in place of any earlier run of it."""
        row = str(day), checkpoint, json.dumps(met), json.dumps(summary)
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO days VALUES (?, ?, 1, ?, ?)", row)
            self._db.execute("DELETE FROM inputs WHERE day = ?", (str(day),))
            rows = ((str(day), *use) for use in uses)
            self._db.executemany("INSERT INTO inputs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def meet(self, day: date, met: Mapping[str, Met]) -> None:
        """Record that a day was offered new files that changed nothing."""
        with self._db:
            self._db.execute("UPDATE days SET met = ? WHERE day = ?", (json.dumps(met), str(day)))

    def rewind(self, day: date, *, republish: bool = False, forget: Iterable[Use] = ()) -> None:
        """Make ``day`` and those after it due again.

        With ``republish`` they get new versions even if nothing changes. They will not take the
        files in ``forget`` from the archive.
        """
        since = (str(day),)
        with self._db:
            self._db.execute(
                "UPDATE days SET checkpoint = NULL, replayable = 1 WHERE day >= ?", since
            )
            if republish:
                self._db.execute("UPDATE products SET outdated = 1 WHERE day >= ?", since)
            self._db.executemany(
                "DELETE FROM inputs WHERE day >= ? AND origin = ? AND sha256 = ?",
                ((*since, use.origin, use.sha256) for use in forget),
            )

    def close_before(self, day: date) -> None:
        """Move the horizon forward to ``day``."""
        with self._db:
            query = "UPDATE days SET replayable = 0 WHERE replayable AND day < ?"
            self._db.execute(query, (str(day),))

    def _day(self, query: str) -> date | None:
        (day,) = self._db.execute(query).fetchone()
        return date.fromisoformat(day) if day else None
