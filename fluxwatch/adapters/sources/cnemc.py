"""An archive of China's national network: a file for each date in Beijing, which grows hourly."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from fluxwatch.adapters.monitors import cnemc
from fluxwatch.adapters.monitors.site_lists import SETTING
from fluxwatch.adapters.monitors.text import opening, whole_text
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.revisions import as_datetime, is_due, revise
from fluxwatch.adapters.sources.store import PARTS, Item, Store
from fluxwatch.adapters.sources.web import AbsentError, ServiceError, require_success
from fluxwatch.config.sources import Cnemc
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import HOUR, Window, dates_of
from fluxwatch.errors import InputError, SettingsError

_SETTLING = timedelta(days=3)  # from a date's start: itself, and two more for revisions


def connect(source: Cnemc, store: Store) -> Source:
    """Return the source."""
    if not store.settings.observations.stations.site_lists:
        raise SettingsError(f"[sources.cnemc] gives no positions. Name its sites in {SETTING}.")
    return _Cnemc(source, store)


def trim_types(raw: Path, target: Path, grid: Grid) -> None:
    """Keep the rows of NO2, O3 and CO. All sites stay, since a later list may move some."""
    if not cnemc.is_header(opening(raw)):
        raise InputError(raw, "it does not start with date, hour and type", "Download it again")
    is_broken = cnemc.parse(raw, None).broken
    text = whole_text(raw)
    if not is_broken:  # or all stays, for the reader to count
        header, *lines = text.splitlines()
        kept = (one for one in lines if cnemc.TYPES.keys() & one.replace('"', "").split(",", 3))
        text = "".join(f"{line}\n" for line in (header, *kept))
    target.write_text(text, encoding="utf-8")


@dataclass(frozen=True)
class _Cnemc:
    source: Cnemc
    store: Store

    def fetch(self, day: Window) -> list[str]:
        store, due = self.store, {}
        for one in _dates(day):
            name, start = cnemc.file_name(one), as_datetime(np.datetime64(one) - cnemc.BEIJING)
            if start <= store.now and is_due(store, name, start + _SETTLING):
                due[f"{PARTS}/{name}"] = name
        missing = store.add(
            Item(part, partial(store.web.download, f"{self.source.url}/{name}"), trim_types)
            for part, name in due.items()
        )
        for part in due.keys() - missing.keys():
            revise(store, due[part], (store.folder / part).read_bytes())
            (store.folder / part).unlink()
        return [f"CNEMC's {due[part]} was not to be had: {why}." for part, why in missing.items()]

    def probe(self, day: Window) -> str:
        name = cnemc.file_name(_dates(day)[0])
        url = f"{self.source.url}/{name}"
        try:
            with require_success(self.store.web.get(url, stream=True)) as reply:
                start = next(reply.iter_content(256), b"").decode(errors="replace")
        except AbsentError:
            raise ServiceError(f"{url} is not there; the archive starts on 2014-05-13") from None
        if not cnemc.is_header(start):
            raise ServiceError(f"{url} does not start with date, hour and type")
        return f"it has {name}"


def _dates(day: Window) -> list[date]:
    """Return the dates in Beijing on which a window's hours end."""
    return dates_of(day.start + HOUR + cnemc.BEIJING, day.end + cnemc.BEIJING)
