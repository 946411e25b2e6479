"""Filling the download folders, from which days then read as from any others.

A file that a service lacks is noted, and the day goes on. A service that fails holds the day back:
otherwise an outage during a backfill would publish days without their observations.
"""

import importlib
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import structlog

from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.store import Store, Trim, run_trim
from fluxwatch.adapters.sources.web import ServiceError, UnavailableError
from fluxwatch.config.deadlines import DAY, holds_for_orbits
from fluxwatch.config.sources import Kind
from fluxwatch.core.grid import Grid
from fluxwatch.errors import Fault, OperatingError, SettingsError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.order import Order
from fluxwatch.jobs.reader import Reader
from fluxwatch.products.folders import replacing
from fluxwatch.state.disk import Disk

log = structlog.get_logger()

_LAST_LOOK, _NOT_BEFORE = ".last-look", ".not-before"  # each holds seconds since 1970
_LONGEST_PAUSE = 86_400.0  # s, whatever a service asks for
_TRIM_PATIENCE = 10  # times that for reading a file, since all of it is unpacked and packed again


class Fetcher:
    """The sources in use, for the length of one pass."""

    def __init__(self, domain: Domain, reader: Reader, order: Order) -> None:
        self._domain, self._settings, self._reader = domain, domain.settings, reader
        self._order, self._is_by_hand = order, bool(order.until or order.redo_from)
        self.stores = {
            name: Store(
                self._settings,
                self._settings.downloads_of(name),
                domain.grid,
                order.now,
                self._is_by_hand,
                self._trim,
            )
            for name in self._settings.sources.in_use()
        }
        self._sources: dict[str, Source] = {}
        self._missing: dict[tuple[str, date], list[str]] = {}

    @property
    def changes(self) -> int:
        """How many files have been written."""
        return sum(store.changes for store in self.stores.values())

    def fetch(self, day: date, role: Kind | None = None) -> list[str]:
        """Fetch what a day needs, once in a pass; return a sentence on each file not to be had."""
        missing = []
        for name, source in self._settings.sources.in_use(role).items():
            missing += self._ask(name, day)
            # Only an orbit of the next day shows that a day that waits for its own has them all.
            if source.role == "satellite" and any(holds_for_orbits(self._settings)):
                self._ask(name, day + DAY)
        return missing

    def look_back(self, days: Iterable[date]) -> None:
        """Look for late files of days that have run, unless that was done a short while ago."""
        mark, now = self._settings.downloads.folder / _LAST_LOOK, self._order.now
        hours = abs(now.timestamp() - _read_mark(mark)) / 3600
        if not self.stores or (
            hours < self._settings.downloads.look_hours and not self._is_by_hand
        ):
            return
        try:
            for day in days:
                self.fetch(day)
            _write_mark(mark, now.timestamp())
        except OperatingError as error:
            if self._order.redo_from:  # those days may lack all of a source that is new
                raise
            log.warning(str(error), fault=error.fault)

    def probe(self, name: str, day: date) -> str:
        """Prove one source."""
        with self._explained(name):
            return self._source(name).probe(self._domain.day(day))

    def _ask(self, name: str, day: date) -> list[str]:
        if (name, day) not in self._missing:
            with self._explained(name):
                self._missing[name, day] = self._source(name).fetch(self._domain.day(day))
        return self._missing[name, day]

    def _source(self, name: str) -> Source:
        if name not in self._sources:
            try:
                module = importlib.import_module(f"fluxwatch.adapters.sources.{name}")
            except ModuleNotFoundError as error:
                advice = 'Install it with pip install ".[ecmwf]"'
                raise SettingsError(f"[sources.{name}] needs {error.name}. {advice}.") from None
            settings = self._settings.sources.in_use()[name]
            self._sources[name] = module.connect(settings, self.stores[name])
        return self._sources[name]

    @contextmanager
    def _explained(self, name: str) -> Iterator[None]:
        """Name the source in its failures, and keep a pause that it asks for across passes."""
        mark, failed = self.stores[name].folder / _NOT_BEFORE, f"The source {name} failed"
        if 0 < _read_mark(mark) - time.time() <= _LONGEST_PAUSE:
            until = time.strftime("%H:%M:%S", time.gmtime(_read_mark(mark)))
            raise OperatingError(
                Fault.DOWNLOAD, f"{failed}, and asked for a pause until {until} UTC."
            )
        try:
            yield
        except (ServiceError, UnavailableError) as error:
            if isinstance(error, ServiceError) and error.pause > 0:
                _write_mark(mark, time.time() + min(error.pause, _LONGEST_PAUSE))
            advice = f"Check the network and [sources.{name}], or remove it and supply the files"
            raise OperatingError(Fault.DOWNLOAD, f"{failed}: {error}. {advice}.") from None

    def _trim(self, trim: Trim, raw: Path, target: Path, grid: Grid) -> None:
        seconds = _TRIM_PATIENCE * self._settings.service.read_seconds
        self._reader.call_on(raw, run_trim, trim, raw, target, grid, read_seconds=seconds)


def _read_mark(path: Path) -> float:
    with suppress(OSError, ValueError):
        return float(path.read_text())
    return 0.0


def _write_mark(path: Path, seconds: float) -> None:
    with Disk(path.parent).writing(), replacing(path) as new:
        new.write_text(str(seconds))
