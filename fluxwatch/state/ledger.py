"""The SQLite ledger: which days are done, what each used, and which products it made."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from fluxwatch.errors import FluxwatchError

FORMAT_VERSION = 1
Status = Literal["provisional", "final"]

_SCHEMA = f"""
BEGIN;
CREATE TABLE days (
    day TEXT PRIMARY KEY,
    checkpoint TEXT NOT NULL  -- the checksum that stands for its whole checkpoint
);
CREATE TABLE inputs (
    day TEXT NOT NULL, role TEXT NOT NULL, name TEXT NOT NULL, sha256 TEXT NOT NULL,
    fate TEXT NOT NULL
);
CREATE INDEX inputs_by_day ON inputs (day);
CREATE TABLE products (
    day TEXT NOT NULL, version INTEGER NOT NULL, status TEXT NOT NULL,
    basis TEXT NOT NULL,  -- the checkpoint whose factors it publishes
    PRIMARY KEY (day, version)
);
CREATE TABLE files (  -- a cache of what is known of each input file
    path TEXT NOT NULL, role TEXT NOT NULL, size INTEGER NOT NULL, modified INTEGER NOT NULL,
    facts TEXT NOT NULL,
    PRIMARY KEY (path, role)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Product:
    """One published version of a day."""

    day: date
    version: int
    status: Status
    basis: str


class Ledger:
    """The ledger's questions and entries. Each entry is one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def checkpoints(self) -> dict[date, str]:
        """Return the completed days, oldest first, with their checkpoints' checksums."""
        rows = self._db.execute("SELECT day, checkpoint FROM days ORDER BY day")
        return {date.fromisoformat(day): checksum for day, checksum in rows}

    def complete(
        self, day: date, checkpoint: str, inputs: Iterable[tuple[str, str, str, str]]
    ) -> None:
        """Record a day, with the role, name, checksum and fate of each of its inputs."""
        with self._db:
            self._db.execute("INSERT INTO days VALUES (?, ?)", (str(day), checkpoint))
            self._db.executemany(
                "INSERT INTO inputs VALUES (?, ?, ?, ?, ?)", ((str(day), *row) for row in inputs)
            )

    def input_names(self, role: str) -> set[str]:
        """Return the names of the files that any day has met in a role."""
        return {
            name for (name,) in self._db.execute("SELECT name FROM inputs WHERE role = ?", (role,))
        }

    def newest_products(self) -> dict[date, Product]:
        """Return each day's newest version, oldest day first."""
        rows = self._db.execute(
            "SELECT day, version, status, basis FROM products ORDER BY day, version"
        )
        products = (Product(date.fromisoformat(day), *rest) for day, *rest in rows)
        return {product.day: product for product in products}

    def published(self, product: Product) -> None:
        """Record a product that is whole on disk."""
        row = str(product.day), product.version, product.status, product.basis
        with self._db:
            self._db.execute("INSERT INTO products VALUES (?, ?, ?, ?)", row)

    def file_facts(self, role: str) -> dict[tuple[str, int, int], str]:
        """Return what is known of files, by path, size and time of change in nanoseconds."""
        rows = self._db.execute(
            "SELECT path, size, modified, facts FROM files WHERE role = ?", (role,)
        )
        return {(path, size, modified): facts for path, size, modified, facts in rows}

    def remember_files(self, role: str, facts: dict[tuple[str, int, int], str]) -> None:
        """Add to what ``file_facts`` returns."""
        rows = (
            (path, role, size, modified, text) for (path, size, modified), text in facts.items()
        )
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    """Open the ledger in a state folder, creating it if need be.

    It keeps SQLite's rollback journal: a write-ahead log does not work on network file systems,
    and a copy of the database without its log loses data.
    """
    path = folder / "ledger.sqlite"
    try:
        with closing(sqlite3.connect(path)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise FluxwatchError(f"{path} was written by a newer Fluxwatch. Upgrade this one.")
            if version == 0:
                connection.executescript(_SCHEMA)
            yield Ledger(connection)
    except sqlite3.DatabaseError as error:
        raise FluxwatchError(f"{path}: {error}. Check the disk, or restore a backup.") from error
