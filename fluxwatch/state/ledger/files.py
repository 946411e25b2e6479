"""What is known of the files in the input folders, so that each is examined only once."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Examined(NamedTuple):
    """One file, as it was when it was examined."""

    role: str
    origin: str
    signature: str
    first: float | None = None  # the first and last instant in it
    last: float | None = None
    problem: str = ""
    quarantined: bool = False


@dataclass(frozen=True)
class Files:
    """The table ``files``."""

    _db: sqlite3.Connection

    def of_role(self, role: str) -> dict[str, Examined]:
        """Return a role's files by origin."""
        rows = self._db.execute("SELECT * FROM files WHERE role = ?", (role,))
        return {row[1]: Examined(*row) for row in rows}

    def with_problems(self) -> list[Examined]:
        """Return the files that cannot be used."""
        query = "SELECT * FROM files WHERE problem != '' ORDER BY role, origin"
        return [Examined(*row) for row in self._db.execute(query)]

    def newest(self, role: str) -> float | None:
        """Return the last instant in any sound file of a role."""
        query = "SELECT max(last) FROM files WHERE role = ? AND problem = ''"
        last: float | None = self._db.execute(query, (role,)).fetchone()[0]
        return last

    def update(self, changed: Iterable[Examined], gone: Iterable[Examined] = ()) -> None:
        """Enter some files, and strike out others."""
        with self._db:
            self._db.executemany(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", changed
            )
            self._db.executemany(
                "DELETE FROM files WHERE role = ? AND origin = ?", (one[:2] for one in gone)
            )
