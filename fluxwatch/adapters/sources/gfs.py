"""GFS: the index beside each file says which bytes hold the few fields that a run uses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path

import eccodes
import numpy as np

from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.netcdf import REPLACE
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.sources.web import DamagedError, ServiceError, UnavailableError
from fluxwatch.adapters.weather import grib, ncep
from fluxwatch.adapters.weather.quantities import REQUIRED
from fluxwatch.config.sources import Gfs
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError

_CYCLE_HOURS = 6
_CYCLES = 3  # the newest before an instant, and older ones in case its file is missing
_ATMOS_FOLDER_SINCE = datetime.fromisoformat("2021-03-22T12")
_LEVELS = (*range(1000, 899, -25), *range(850, 99, -50), 70, 50, 40, 30, 20, 15, 10)  # hPa
_INDEX_LINE = re.compile(r"^[\d.]+:(\d+):d=\d{10}:([^:]+):([^:]+):([^:]*)", re.M)
# What an index says of a field's time, by whether the field is a mean. No sum is wanted.
_WHEN = {False: re.compile(r"anl|\d+ hour fcst"), True: re.compile(r"\d+-\d+ hour ave fcst")}

Span = tuple[int, int | None]  # the first and last byte; the file's last field has no known end


def connect(source: Gfs, store: Store) -> Source:
    """Take the levels from the ground to the first one at or above the model's top."""
    top = max(level for level in _LEVELS if level <= store.settings.domain.top_hpa)
    return _Gfs(source, store, [level for level in _LEVELS if level >= top])


def spans_in(index: str, levels: list[int]) -> list[Span]:
    """Find the wanted fields in an index, joining neighbours so that they take one request."""
    wanted = {
        (label.name, level): quantity
        for quantity, label in ncep.FIELDS.items()
        for level in ([label.level] if label.level else [f"{hpa} mb" for hpa in levels])
    }
    lines = _INDEX_LINE.findall(index)
    found = [
        (int(offset), quantity)
        for offset, name, level, when in lines
        if (quantity := wanted.get((name, level)))
        and _WHEN[ncep.FIELDS[quantity].is_mean].fullmatch(when)
    ]
    if absent := set(REQUIRED) - {quantity for _, quantity in found}:
        raise UnavailableError(f"its index lacks the {min(one.description for one in absent)}")
    starts = sorted({int(offset) for offset, *_ in lines})
    ends = {start: after - 1 for start, after in pairwise(starts)}
    spans: list[Span] = []
    for start in sorted({offset for offset, _ in found}):
        is_joined = spans and spans[-1][1] == start - 1
        spans.append((spans.pop()[0] if is_joined else start, ends.get(start)))
    return spans


@dataclass(frozen=True)
class _Gfs:
    source: Gfs
    store: Store
    levels: list[int]

    def fetch(self, day: Window) -> list[str]:
        times = {f"gfs.{time:%Y%m%dT%H}.grib2": time for time in self._instants(day)}
        missing = self.store.add(
            Item(name, partial(self._download, time), partial(trim, time=np.datetime64(time)))
            for name, time in times.items()
            if not self.store.has(name)
        )
        return [f"GFS for {times[name]:%Y-%m-%d %H} UTC: {why}." for name, why in missing.items()]

    def probe(self, day: Window) -> str:
        spans = self._spans(url := next(self._urls(self._instants(day)[0])))
        if self.store.web.part(url, spans[0][0], spans[0][0] + 3)[0] != b"GRIB":
            raise ServiceError(f"{url} does not match its index")
        size = sum((last or first) - first for first, last in spans)
        return f"{url.split('/')[-1]} has the fields, {size / 1e6:.0f} MB a step"

    def _instants(self, day: Window) -> list[datetime]:
        """Return the steps from the last one at or before a day's start to the first at its end."""
        step, start = self.source.step_hours, datetime.fromisoformat(str(day.start))
        early = start.hour % step
        return [start + timedelta(hours=hour - early) for hour in range(0, 24 + early + step, step)]

    def _urls(self, time: datetime) -> Iterator[str]:
        """Yield an instant's forecasts, shortest first. A cycle's first hour has not spun up."""
        shortest, grid = (
            (time.hour - 1) % _CYCLE_HOURS + 1,
            f"{self.source.degrees:.2f}".replace(".", "p"),
        )
        for lead in range(shortest, shortest + _CYCLES * _CYCLE_HOURS, _CYCLE_HOURS):
            cycle = time - timedelta(hours=lead)
            folder = f"gfs.{cycle:%Y%m%d/%H}{'/atmos' * (cycle >= _ATMOS_FOLDER_SINCE)}"
            yield f"{self.source.url}/{folder}/gfs.t{cycle:%H}z.pgrb2.{grid}.f{lead:03}"

    def _spans(self, url: str) -> list[Span]:
        return spans_in(self.store.web.answer(f"{url}.idx").text, self.levels)

    def _download(self, time: datetime, path: Path) -> None:
        """Take the first forecast that is whole: the archive has gaps, and stale indexes."""
        failures = []
        for url in self._urls(time):
            try:
                with path.open("wb") as stream:
                    stream.writelines(self._fields(url, span) for span in self._spans(url))
                return
            except UnavailableError as error:
                failures.append(error)
        raise failures[0]

    def _fields(self, url: str, span: Span) -> bytes:
        fields, _ = self.store.web.part(url, *span)
        if not (fields.startswith(b"GRIB") and fields.endswith(b"7777")):
            raise DamagedError(f"{url} does not match its index")
        return fields


def trim(raw: Path, target: Path, grid: Grid, *, time: np.datetime64) -> None:
    """Write each field's part around a grid as GRIB2 again, to the precision that it came in."""
    crop = None
    with raw.open("rb") as stream, target.open("wb") as out:
        with grib.guarded(raw):
            parts = []
            for message in grib.messages(stream):
                if not ncep.is_gfs(message) or grib.valid_time(message) != time:
                    raise InputError(raw, "it is not GFS's forecast of that time", REPLACE)
                if crop is None:
                    axes = grib.axes_of(raw, message)
                    crop = Crop.around(grid, axes.grid, raw)
                cells = np.ix_(axes.rows[crop.rows], axes.columns[crop.columns])
                parts.append(_repacked(message, crop.grid, grib.values_of(message)[cells]))
        out.writelines(parts)


def _repacked(message: eccodes.GRIBMessage, grid: Grid, values: Floats) -> bytes:
    # The original's integers are kept as they are by giving them a range that is as wide.
    step = 2.0 ** message["binaryScaleFactor"] / 10.0 ** message["decimalScaleFactor"]
    bits = int(np.clip(np.ceil(np.log2(np.ptp(values) / step + 1)) + 1, 2, 24))
    part = eccodes.GRIBMessage(eccodes.codes_clone(message._handle, headers_only=True))
    keys = {
        "Ni": grid.shape[1],
        "Nj": grid.shape[0],
        "iScansNegatively": 0,
        "jScansPositively": 1,
        "latitudeOfFirstGridPointInDegrees": float(grid.y[0]),
        "latitudeOfLastGridPointInDegrees": float(grid.y[-1]),
        "longitudeOfFirstGridPointInDegrees": float(grid.x[0] % 360),
        "longitudeOfLastGridPointInDegrees": float(grid.x[-1] % 360),
        "packingType": "grid_simple",
        "bitsPerValue": bits,
    }
    part.set(keys, check_values=False)
    part.set_array("values", values.ravel())
    return bytes(part.get_buffer())
