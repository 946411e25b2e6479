"""The SQLite ledger: which days are done, what each used, made and sent, and what went wrong.

It keeps SQLite's rollback journal: a write-ahead log does not work on network file systems, and a
copy of the database without its log loses data. Each entry is one transaction.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import resources
from pathlib import Path

from fluxwatch.errors import Fault, OperatingError
from fluxwatch.state.disk import ADVICE, RESTORE
from fluxwatch.state.ledger.days import Days
from fluxwatch.state.ledger.files import Files
from fluxwatch.state.ledger.history import History
from fluxwatch.state.ledger.outbox import Outbox
from fluxwatch.state.ledger.products import Products

FORMAT_VERSION = 1
LEDGER = "ledger.sqlite"

_FAULTS = {
    sqlite3.SQLITE_BUSY: Fault.LEDGER_LOCKED,
    sqlite3.SQLITE_FULL: Fault.DISK_FULL,
    sqlite3.SQLITE_READONLY: Fault.READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: Fault.READ_ONLY,
    sqlite3.SQLITE_IOERR: Fault.STORAGE,
}
_ADVICE = ADVICE | {
    Fault.LEDGER_LOCKED: "Close the program that holds it, such as a database browser",
    Fault.LEDGER_DAMAGED: RESTORE,
}


class Ledger:
    """The ledger's tables, by subject."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self.days, self.files = Days(connection), Files(connection)
        self.products, self.outbox = Products(connection), Outbox(connection)
        self.history = History(connection)

    def require_sound(self) -> None:
        """Read every page, so that nothing is written on top of damage."""
        (finding,) = self._db.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise sqlite3.DatabaseError("the database is damaged")

    def copy_to(self, folder: Path) -> None:
        """Write a consistent copy, even while deliveries are being entered."""
        with closing(sqlite3.connect(folder / LEDGER)) as copy:
            self._db.backup(copy)


@contextmanager
def open_ledger(folder: Path, *, create: bool = True, wait: float = 10.0) -> Iterator[Ledger]:
    """Open a state folder's ledger, and wait up to so many seconds whenever it is locked.

    Unless it may ``create`` one, a folder with no ledger gives an empty one in memory.
    """
    path = folder / LEDGER
    is_stored = create or (path.exists() and path.stat().st_size > 0)
    try:
        with closing(
            sqlite3.connect(path if is_stored else ":memory:", timeout=wait)
        ) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                text = f"{path} was written by a newer Fluxwatch. Upgrade this one."
                raise OperatingError(Fault.SETTINGS, text)
            if version == 0:
                schema = resources.files(__name__).joinpath("schema.sql").read_text()
                stamp = f"PRAGMA user_version = {FORMAT_VERSION}"
                connection.executescript(f"BEGIN IMMEDIATE; {schema} {stamp}; COMMIT;")
            yield Ledger(connection)
    except sqlite3.DatabaseError as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        fault = _FAULTS.get(primary_code, Fault.LEDGER_DAMAGED)
        raise OperatingError(fault, f"{path}: {error}. {_ADVICE[fault]}.") from error
