"""A source's folder, which holds only whole files, each cut down to the domain."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import structlog

from fluxwatch.adapters.sources.web import DamagedError, UnavailableError, Web
from fluxwatch.config import Settings
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import DAY
from fluxwatch.errors import InputError
from fluxwatch.products.folders import replacing
from fluxwatch.state.disk import Disk

log = structlog.get_logger()

#: Files under this name are a source's own working material, and no input of a day.
PARTS = ".parts"
_RAW, _SIZES, _FAILED = ".raw", ".sizes", ".failed"
_CONNECTIONS = 4  # the Copernicus Data Space's limit, and polite elsewhere
_ROOM = 4_000_000_000  # bytes, for the whole files on their way through

#: Writes the part of a download (the first path) that lies around a grid to the second path.
Trim = Callable[[Path, Path, Grid], None]


class Item(NamedTuple):
    """One file to be had."""

    name: str
    download: Callable[[Path], None]
    trim: Trim  # it must pickle
    #: A kind of failure, and the days for which the file is not asked for again after it.
    rest: tuple[type[UnavailableError], float] = (UnavailableError, 0)


def run_trim(trim: Trim, raw: Path, target: Path, grid: Grid) -> None:
    """Trim a file in this process."""
    trim(raw, target, grid)


@dataclass
class Store:
    """What every source is given to work with."""

    settings: Settings
    folder: Path
    grid: Grid
    now: datetime
    is_by_hand: bool = False  # a person has asked, so no file rests
    #: Runs a ``Trim``; a damaged file can hang the netCDF library, so a job does it in a child.
    isolate: Callable[[Trim, Path, Path, Grid], None] = run_trim
    changes: int = 0  # files written so far
    web: Web = field(init=False)

    def __post_init__(self) -> None:
        self.web = Web(self.settings.downloads)

    def gases_from(self, source: str) -> tuple[str, ...]:
        """Return the gases that a source is to give."""
        return self.settings.sources.gases_from(source, self.settings.species.gases)

    def has(self, name: str) -> bool:
        """Say whether a file is there already."""
        return (self.folder / name).exists()

    def add(self, items: Iterable[Item]) -> dict[str, UnavailableError]:
        """Download and trim some files; return why each one that could not be had was not."""
        verdicts = {item: self._resting(item) for item in items}
        missing = {item.name: error for item, error in verdicts.items() if error}
        if not (items := [item for item in verdicts if item.name not in missing]):
            return missing
        raws = [self.folder / _RAW / Path(item.name).name for item in items]
        disk = Disk(self.folder, self.settings.output.reserve_mb)
        with disk.writing(_ROOM), ThreadPoolExecutor(_CONNECTIONS) as pool:
            (self.folder / _RAW).mkdir(parents=True, exist_ok=True)
            downloads = [pool.submit(i.download, raw) for i, raw in zip(items, raws, strict=True)]
            try:
                for item, raw, download in zip(items, raws, downloads, strict=True):
                    try:
                        download.result()
                        self._keep(item, raw)
                    except UnavailableError as error:
                        missing[item.name] = error
                        self._let_rest(item, error)
                    raw.unlink(missing_ok=True)
                    log.debug("Downloaded", file=item.name)
            finally:
                pool.shutdown(cancel_futures=True)
        return missing

    def require(self, items: Iterable[Item]) -> None:
        """Do the same with files that cannot be done without."""
        for error in self.add(items).values():
            raise error

    def write(self, name: str, write: Callable[[Path], object]) -> None:
        """Make a file from others."""
        with Disk(self.folder).writing(), replacing(self.folder / name) as new:
            write(new)
        self.changes += 1

    def sizes(self) -> dict[Path, int]:
        """Return the bytes that came for each file that was downloaded."""
        path = self.folder / _SIZES
        lines = map(str.split, path.read_text().splitlines() if path.exists() else ())
        return {self.folder / line[0]: int(line[1]) for line in lines if len(line) == 2}

    def _resting(self, item: Item) -> UnavailableError | None:
        mark, (kind, days) = self.folder / _FAILED / item.name, item.rest
        if self.is_by_hand or not mark.exists():
            return None
        when, _, text = mark.read_text().partition(" ")
        return kind(text) if abs(self.now.timestamp() - float(when)) < days * DAY else None

    def _let_rest(self, item: Item, error: UnavailableError) -> None:
        if item.rest[1] and isinstance(error, item.rest[0]):
            with replacing(self.folder / _FAILED / item.name) as mark:
                mark.write_text(f"{self.now.timestamp()} {error}")

    def _keep(self, item: Item, raw: Path) -> None:
        try:
            self.write(item.name, lambda new: self.isolate(item.trim, raw, new, self.grid))
        except InputError as error:
            raise DamagedError(f"{raw.name} came, but {error.cause}") from error
        with (self.folder / _SIZES).open("a") as sizes:
            print(item.name, raw.stat().st_size, file=sizes)
