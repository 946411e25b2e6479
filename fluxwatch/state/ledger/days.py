"""The days that have run, and the inputs of each."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath
from typing import Any, NamedTuple

from fluxwatch.config.roles import Role


class UsedFile(NamedTuple):
    """One file that a day read."""

    role: Role
    origin: str  # its path in the input folders
    sha256: str
    fate: str
    archived: bool
    first: float | None
    last: float | None

    @property
    def name(self) -> str:
        """The file's own name."""
        return PurePath(self.origin).name


class Offer(NamedTuple):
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

    def offers(self, day: date) -> dict[str, Offer]:
        """Return what a day that has run was offered, by role."""
        (text,) = self._db.execute("SELECT offers FROM days WHERE day = ?", (str(day),)).fetchone()
        return {role: Offer(*one) for role, one in json.loads(text).items()}

    def uses(self, first: date, last: date = date.max) -> list[UsedFile]:
        """Return the files that the days from ``first`` to ``last`` read."""
        query = (
            f"SELECT DISTINCT {', '.join(UsedFile._fields)} FROM inputs WHERE day BETWEEN ? AND ?"
        )
        return [UsedFile(*row) for row in self._db.execute(query, (str(first), str(last)))]

    def complete(
        self,
        day: date,
        checkpoint: str,
        uses: Iterable[UsedFile],
        offers: Mapping[str, Offer],
        summary: Mapping[str, Any],
    ) -> None:
        """Record a day whose checkpoint is on disk, in place of any earlier run of it."""
        row = str(day), checkpoint, json.dumps(offers), json.dumps(summary)
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO days VALUES (?, ?, 1, ?, ?)", row)
            self._db.execute("DELETE FROM inputs WHERE day = ?", (str(day),))
            rows = ((str(day), *use) for use in uses)
            self._db.executemany("INSERT INTO inputs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def set_offers(self, day: date, offers: Mapping[str, Offer]) -> None:
        """Record that a day was offered new files that changed nothing."""
        with self._db:
            self._db.execute(
                "UPDATE days SET offers = ? WHERE day = ?", (json.dumps(offers), str(day))
            )

    def rewind(self, day: date, republish_from: date | None, forget: Iterable[UsedFile]) -> None:
        """Make ``day`` and those after it due again.

        Days from ``republish_from`` get new versions even if nothing changes. None of them will
        take the files in ``forget`` from the archive.
        """
        since = (str(day),)
        with self._db:
            self._db.execute(
                "UPDATE days SET checkpoint = NULL, replayable = 1 WHERE day >= ?", since
            )
            if republish_from:
                query = "UPDATE products SET outdated = 1 WHERE day >= ?"
                self._db.execute(query, (str(republish_from),))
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
