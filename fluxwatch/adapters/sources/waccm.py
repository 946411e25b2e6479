"""WACCM's forecasts. A day's file has 8 GB; its header says which bytes hold what a run uses."""

import io
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from fluxwatch.adapters import lumping
from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.mixture import trim_mixture
from fluxwatch.adapters.netcdf3 import Header
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.sources.web import AbsentError, DamagedError, ServiceError, Web
from fluxwatch.adapters.waccm import COORDINATES, FORECAST
from fluxwatch.config.sources import Waccm
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid, edges_from_centres
from fluxwatch.core.windows import Window, dates_of
from fluxwatch.errors import InputError

_GASES = [name for names in lumping.WACCM.values() for name in names]
_HEADER_BYTES = 2**18  # room for over a thousand variables
_REST = DamagedError, 1  # day, since each try is a large download


def connect(source: Waccm, store: Store) -> Source:
    """Return the source."""
    return _Waccm(source, store)


class _Remote:
    """A day's file on the server."""

    def __init__(self, web: Web, url: str) -> None:
        self._web, self.url = web, url
        start, self._size = web.part(url, 0, _HEADER_BYTES - 1)
        stream = io.BytesIO(start)
        if stream.read(3) != b"CDF":
            raise ServiceError(f"{url} is not classic netCDF, so no part of it can be taken")
        try:
            self.header = Header(stream, len(start))
        except EOFError, LookupError:
            raise DamagedError(f"{url} has a damaged header") from None
        if not self.header.records or self._size < self.header.end_of_data():
            raise DamagedError(f"{url} is cut short")
        self.gases = [name for name in _GASES if name in self.header.variables]
        if absent := {*COORDINATES, "O3"} - self.header.variables.keys():
            raise DamagedError(f"{url} lacks {', '.join(sorted(absent))}")

    def read(self, name: str, skipped: int = 0, crop: Crop | None = None) -> Floats:
        """Read each record of a variable, without the first ``skipped`` of its levels."""
        stored, records = self.header.variables[name], []
        offset = stored.size // stored.shape[0] * skipped if skipped else 0
        shape = (-1, *stored.shape[1:]) if stored.shape else ()
        for start in self.header.starts(stored):
            content, size = self._web.part(self.url, start + offset, start + stored.size - 1)
            if (len(content), size) != (stored.size - offset, self._size):
                raise DamagedError(f"{self.url} changed while it was read")
            values = np.frombuffer(content, stored.dtype).reshape(shape)
            records.append(values[:, crop.rows[:, None], crop.columns] if crop else values)
        return np.stack(records) if stored.has_records else records[0]

    def labelled(self, name: str, values: Floats) -> xr.Variable[Any, Any]:
        """Give values a variable's axes and unit."""
        stored = self.header.variables[name]
        unit = stored.attributes.get("units", b"").decode(errors="replace").strip("\0")
        return xr.Variable(stored.axes, values, {"units": unit} if unit else {})


@dataclass(frozen=True)
class _Waccm:
    source: Waccm
    store: Store

    def fetch(self, day: Window) -> list[str]:
        days = {f"waccm.{one}.nc": one for one in dates_of(day.start, day.end)}
        missing = self.store.add(
            Item(name, partial(self._download, one), partial(trim_mixture, names=_GASES), _REST)
            for name, one in days.items()
            if not self.store.has(name)
        )
        return [f"WACCM for {days[name]} could not be had: {why}." for name, why in missing.items()]

    def probe(self, day: Window) -> str:
        # An old day may be gone from a service that works, so today's file is the proof.
        today, first = self.store.now.date(), dates_of(day.start, day.start)[0]
        remote = self._open(today)
        stored, skipped = remote.header.variables["O3"], self._levels_above(remote)
        size = stored.size * (1 - skipped / stored.shape[0]) * remote.header.records
        text = (
            f"{today} has {len(remote.gases)} of the {len(_GASES)} gases, "
            f"{size * len(remote.gases) / 1e6:.0f} MB a day"
        )
        try:
            self._open(first)
        except AbsentError:
            return f"{text}; {first} is not there, and will have the background profiles"
        return text

    def _open(self, day: date) -> _Remote:
        return _Remote(self.store.web, f"{self.source.url}/{day:{FORECAST}}")

    def _levels_above(self, remote: _Remote) -> int:
        """Count the levels, from the top, beyond the first one above the model's top."""
        pressure = (remote.read("hyam") + remote.read("hybm")) * remote.read("P0")
        return max(int(np.sum(pressure < 100 * self.store.settings.domain.top_hpa)) - 1, 0)

    def _download(self, day: date, path: Path) -> None:
        """Take whole maps: only a domain's rows would need a request for each level."""
        remote = self._open(day)
        values = {name: remote.read(name) for name in COORDINATES}
        try:
            whole = Grid(edges_from_centres(values["lon"]), edges_from_centres(values["lat"]))
            crop = Crop.around(self.store.grid, whole, path)
        except ValueError, InputError:
            raise DamagedError(f"{remote.url} has no grid that covers the domain") from None
        skipped = self._levels_above(remote)
        values |= {"lat": values["lat"][crop.rows], "lon": values["lon"][crop.columns]}
        values |= {name: values[name][skipped:] for name in ("hyam", "hybm")}
        values |= {name: remote.read(name, skipped, crop) for name in remote.gases}
        part = xr.Dataset({name: remote.labelled(name, one) for name, one in values.items()})
        part.to_netcdf(path, engine="scipy")  # the netCDF library is not safe in threads
