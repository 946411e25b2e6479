"""OpenAQ's reference monitors, gathered into one table a day.

Its archive has a file for each location and local date, three days after that ends. The API gives
the newer days, and what the archive lacks, at one request for each sensor.
"""

import shutil
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from fluxwatch.adapters import cells
from fluxwatch.adapters.crop import extent
from fluxwatch.adapters.monitors.openaq import FIELDS, from_results, from_table
from fluxwatch.adapters.monitors.replies import Location, Measurement, Sensor
from fluxwatch.adapters.monitors.sheet import GASES
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.openaq_api import Api
from fluxwatch.adapters.sources.revisions import as_datetime, is_due, revise
from fluxwatch.adapters.sources.store import PARTS, Item, Store
from fluxwatch.adapters.sources.web import AbsentError, ServiceError
from fluxwatch.config.sources import OpenAq
from fluxwatch.core.grid import Grid, wrap_longitude
from fluxwatch.core.units import SPECIES
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import SettingsError

_ARCHIVED = timedelta(days=4)  # after a window's end: the rest of its last local date, and 72 h
_NAMES = [species.name for species in GASES]


def connect(source: OpenAq, store: Store) -> Source:
    """Return the source."""
    return _OpenAq(source, store, Api(source, store.settings.downloads))


def trim_archived(day: Window, raw: Path, target: Path, grid: Grid) -> None:
    """Keep an archive file's lines of a day's table."""
    target.write_bytes(_lines(from_table(raw), day))


@dataclass
class _OpenAq:
    source: OpenAq
    store: Store
    api: Api

    def fetch(self, day: Window) -> list[str]:
        store, start, missing = self.store, as_datetime(day.start), []
        stem, settled = f"openaq_{start:%Y%m%dT%H}", as_datetime(day.end) + _ARCHIVED
        if store.now <= start:
            return []
        if is_due(store, f"{stem}.csv", settled):
            missing = self._gather(stem, day, is_settled=store.now >= settled)
        if not store.has(f"{stem}.csv"):
            missing.append(f"OpenAQ has no values of the domain for {start:%Y-%m-%d}.")
        return missing

    def _gather(self, stem: str, day: Window, *, is_settled: bool) -> list[str]:
        store = self.store
        # What has come is kept in parts, since a large country takes several hours' requests.
        folder, places = f"{PARTS}/{stem}", [one for one in self._places if _reports(one, day)]
        archived = self._archived(folder, places, day) if is_settled else {}
        parts, asked, missing = [], [], []
        for place in places:
            parts += archived.get(place.id, [])
            for sensor in _sensors(place) if place.id not in archived else ():
                name = f"{folder}/sensor-{sensor.id}"
                try:
                    self._ask(name, sensor, place, day)
                    asked.append(store.folder / name)
                except AbsentError as error:
                    missing.append(f"OpenAQ's sensor {sensor.id} was not to be had: {error}.")
        lines = b"".join(path.read_bytes() for path in (*parts, *asked))
        revise(store, f"{stem}.csv", lines and ",".join(FIELDS).encode() + b"\n" + lines)
        for path in asked:  # the next look asks only for the sensors that lacked hours
            if path.read_bytes().count(b"\n") < day.duration / 3600:
                path.unlink()
        if is_settled:
            shutil.rmtree(store.folder / folder, ignore_errors=True)
        return missing

    def probe(self, day: Window) -> str:
        places = [one for one in self._places if _reports(one, day)]
        sensors = sum(len(_sensors(one)) for one in places)
        return f"{len(places)} monitors in the domain have {sensors} sensors of NO2, O3 or CO"

    @cached_property
    def _places(self) -> list[Location]:
        """The fixed reference monitors in the domain that measure any of the gases."""
        grid, found = self.store.grid, dict[int, Location]()
        try:
            for box in _boxes(grid):
                listed = self.api.pages("locations", Location, bbox=box, monitor="true")
                found |= {one.id: one for one in listed if one.is_monitor and not one.is_mobile}
        except AbsentError as error:
            raise ServiceError(f"{error}; only version 3 of the API is served") from None
        places = [found[number] for number in sorted(found) if _sensors(found[number])]
        lon, lat = (np.array([getattr(p, name) for p in places], float) for name in ("lon", "lat"))
        places = [
            one for one, inside in zip(places, grid.contains(lon, lat), strict=True) if inside
        ]
        if self.store.settings.observations.stations.reference_celsius is None:
            for sensor in (sensor for place in places for sensor in _sensors(place)):
                if cells.scales(pd.Series([sensor.unit]), SPECIES[sensor.parameter], 0.0)[1].any():
                    raise SettingsError(
                        f"OpenAQ's sensor {sensor.id} gives {sensor.unit}. Set observations."
                        f"stations.{cells.REFERENCE}."
                    )
        return places

    def _archived(self, folder: str, places: list[Location], day: Window) -> dict[int, list[Path]]:
        """Return the parts of the locations of which the archive has all of a day."""
        store = self.store
        items = {
            one.id: [self._item(folder, one, d, day) for d in _dates(one, day)] for one in places
        }
        store.add(item for some in items.values() for item in some if not store.has(item.name))
        return {
            number: [store.folder / item.name for item in some]
            for number, some in items.items()
            if some and all(store.has(item.name) for item in some)
        }

    def _item(self, folder: str, place: Location, local: date, day: Window) -> Item:
        name = f"location-{place.id}-{local:%Y%m%d}.csv.gz"
        key = f"records/csv.gz/locationid={place.id}/year={local:%Y}/month={local:%m}/{name}"
        download = partial(self.store.web.download, f"{self.source.archive_url}/{key}")
        return Item(f"{folder}/{name}", download, partial(trim_archived, day))

    def _ask(self, name: str, sensor: Sensor, place: Location, day: Window) -> None:
        if self.store.has(name):
            return
        # It is not said which end of an hour must lie in the range. Without a zone, it is local.
        first, last = (as_datetime(one).isoformat() for one in (day.start - HOUR, day.end + HOUR))
        path = f"sensors/{sensor.id}/hours"
        found = self.api.pages(path, Measurement, datetime_from=first, datetime_to=last)
        lines = _lines(from_results(found, sensor.id, place), day)
        self.store.write(name, lambda new: new.write_bytes(lines))


def _lines(rows: pd.DataFrame, day: Window) -> bytes:
    """Spell the rows of the gases whose middles lie in a day, or are unknown, under ``FIELDS``."""
    middle = (rows["datetime"] - pd.to_timedelta(rows["duration"] / 2, unit="s")).to_numpy()
    is_wanted = rows["parameter"].isin([*_NAMES, ""]) & (day.contains(middle) | np.isnat(middle))
    kept = rows.loc[is_wanted, list(FIELDS)]
    return str(kept.to_csv(header=False, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")).encode()


def _sensors(place: Location) -> list[Sensor]:
    return sorted((one for one in place.sensors if one.parameter in _NAMES), key=lambda s: s.id)


def _reports(place: Location, day: Window) -> bool:
    if not (place.first and place.last):
        return False
    return place.first <= as_datetime(day.end) and place.last > as_datetime(day.start)


def _dates(place: Location, day: Window) -> list[date]:
    """Return a day's local dates; none if the zone is unknown, which leaves it to the API."""
    try:
        zone = ZoneInfo(place.timezone)
    except ZoneInfoNotFoundError, ValueError:
        return []
    first, last = (as_datetime(one).astimezone(zone).date() for one in (day.start, day.end))
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


def _boxes(grid: Grid) -> list[str]:
    """Return west, south, east and north of a grid; twice, if the dateline cuts it."""
    box = extent(grid)
    west = float(wrap_longitude(np.array(box["west"])))
    east = west + box["east"] - box["west"]
    spans = [(west, east)] if east <= 180 else [(west, 180.0), (-180.0, east - 360)]
    return [f"{w:.4f},{box['south']},{e:.4f},{box['north']}" for w, e in spans]
