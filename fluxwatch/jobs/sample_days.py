"""Reading a run's first days without running them. Downloads are kept, and nothing else is."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from fluxwatch.config.deadlines import DAY, days_from, end_of
from fluxwatch.errors import MissingWeatherError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.fetch import Fetcher
from fluxwatch.jobs.order import Order
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.jobs.reader import Reader
from fluxwatch.jobs.supply import Supply
from fluxwatch.state.archive import Archive
from fluxwatch.state.disk import Disk
from fluxwatch.state.ledger import open_ledger
from fluxwatch.state.lock import only_one

_DAYS_DOWNLOADED, _DAYS_AT_HAND = 3, 10  # that are sampled by default
_READING_SECONDS = 15.0  # after which, by default, no further day is read

Progress = Callable[[str, int, int], None]


@contextmanager
def sample_days(domain: Domain, now: datetime, progress: Progress) -> Iterator[Sampler]:
    """Yield a sampler with a scratch folder."""
    state = domain.settings.output.state
    with ExitStack() as stack:
        with Disk(state).writing():
            state.mkdir(parents=True, exist_ok=True)
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix=".check", dir=state)))
        if domain.settings.sources.in_use():  # a running service would write the same downloads
            stack.enter_context(only_one(state, "writer"))
        yield Sampler(domain, now, Disk(scratch), stack, progress)


class Sampler:
    """Reads days as the cycle would, but into a scratch ledger."""

    def __init__(
        self, domain: Domain, now: datetime, scratch: Disk, stack: ExitStack, progress: Progress
    ) -> None:
        self._settings, self._progress, self.scratch = domain.settings, progress, scratch
        self.reader = stack.enter_context(closing(Reader()))
        self._fetcher = Fetcher(domain, self.reader, Order(now))
        if self._settings.sources.in_use("inventory"):
            progress("Fetching the inventory", 0, 1)
            self._fetcher.fetch(self._settings.start, "inventory")
            progress("Fetching the inventory", 1, 1)
        ledger = stack.enter_context(open_ledger(scratch.folder))
        self.supply = Supply(self._settings, ledger, Archive(scratch), self.reader)
        self.warnings: list[str] = []
        self.seconds: list[float] = []  # that reading each day took

    def days(self, last: date, count: int | None) -> Iterator[PreparedDay]:
        """Yield the first days. Only the first one's lack of weather is a failure."""
        settings = self._settings
        daily = settings.sources.in_use("weather") | settings.sources.in_use("satellite")
        most = count or (_DAYS_DOWNLOADED if daily else _DAYS_AT_HAND)
        wanted = days_from(settings.start, min(last, settings.start + (most - 1) * DAY))
        for number, day in enumerate(wanted):
            self._progress("Reading sample days", number, len(wanted))
            missing = self._fetch(day)
            started = time.monotonic()
            try:
                inputs = self.supply.prepare(day, missing)[0]
            except MissingWeatherError as error:
                if not number:
                    raise
                self.warnings.append(f"A RUN WILL STOP before {day}. {error}")
                break
            self.seconds.append(time.monotonic() - started)
            yield inputs
            if count is None and number and sum(self.seconds[1:]) > _READING_SECONDS:
                break
        self._progress("Reading sample days", len(self.seconds), len(self.seconds))

    def downloads(self) -> dict[str, float]:
        """Return the bytes of a mean sample day's files, as they came and as they are kept."""
        days, start = len(self.seconds), end_of(self._settings, self._settings.start - DAY)
        came = {p: size for one in self._fetcher.stores.values() for p, size in one.sizes().items()}
        paths = [
            one.path
            for files in self.supply.catalogue.files.values()
            for one in files
            if one.path in came and one.span
            if 0 <= one.span[0] - start.timestamp() < days * DAY.total_seconds()
        ]
        return {
            "download_bytes": sum(came[path] for path in paths) / days,
            "kept_bytes": sum(path.stat().st_size for path in paths) / days,
        }

    def _fetch(self, day: date) -> list[str]:
        if not self._fetcher.stores:
            return []
        missing = self._fetcher.fetch(day)
        self.supply.look_again()
        return missing
