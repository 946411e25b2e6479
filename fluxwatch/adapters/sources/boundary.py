"""GEOS-Chem's boundary fields; and for days that they have not reached, a climatology of them.

The climatology is the mean of the weeks around the same date in the nearest year that has them,
raised by methane's growth since. It lacks the day's weather, which observations must supply.
"""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import xarray as xr

from fluxwatch.adapters.geoschem import CLIMATOLOGY
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.buckets import Entry, listing
from fluxwatch.adapters.sources.store import PARTS, Item, Store
from fluxwatch.adapters.sources.web import ServiceError
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import Boundary
from fluxwatch.core.windows import Window, dates_of

_VARIABLE, _STEM = "SpeciesBC_CH4", "GEOSChem.BoundaryConditions."
_DATED = re.compile(rf"{_STEM}(\d{{8}})_0000z\.nc4")
_EVERY, _REACH = 5, 20  # days: between those averaged, and at which their weight reaches zero
_FEWEST = 4  # days that are averaged
_TYPICAL_PPB = 1900  # the growth is a share of this at every height


def connect(source: Boundary, store: Store) -> Source:
    """Return the source."""
    return _Boundary(source, store)


@dataclass(frozen=True)
class _Boundary:
    source: Boundary
    store: Store

    def fetch(self, day: Window) -> list[str]:
        wanted = [one for one in dates_of(day.start, day.end) if not self._has_own(one)]
        missing = self.store.add(self._item(one, _name(one)) for one in wanted if one in self._days)
        for one in wanted:
            if one in self._days and _name(one) not in missing:
                (self.store.folder / _mark(one)).unlink(missing_ok=True)
            elif not self.store.has(_name(one)):
                self._make_up(one)
        return [f"A boundary field could not be had: {why}." for why in missing.values()]

    def probe(self, day: Window) -> str:
        return f"{self.source.version} runs from {min(self._days)} to {max(self._days)}"

    @cached_property
    def _days(self) -> dict[date, Entry]:
        entries = listing(self.store.web, self.source.url, f"{self.source.version}/{_STEM}")
        dated = ((_DATED.fullmatch(one.name), one) for one in entries)
        if not (days := {date.fromisoformat(match[1]): one for match, one in dated if match}):
            raise ServiceError(f"{self.source.url} has no version {self.source.version}")
        return days

    def _has_own(self, day: date) -> bool:
        return self.store.has(_name(day)) and not self.store.has(_mark(day))

    def _item(self, day: date, name: str) -> Item:
        return self._days[day].item(self.store.web, name, partial(trim_maps, names=[_VARIABLE]))

    def _make_up(self, day: date) -> None:
        """Write a day's file from the nearest year that has enough of the days around it."""
        for years in sorted(range(-30, 31), key=lambda years: (abs(years), -years)):
            middle = day - timedelta(round(365.25 * years))
            around = (middle + timedelta(offset) for offset in range(1 - _REACH, _REACH))
            samples = [one for one in around if one.toordinal() % _EVERY == 0 and one in self._days]
            # A mean that is all on one side of its date would be of another season.
            if len(samples) < _FEWEST or not samples[0] <= middle <= samples[-1]:
                continue
            parts = {one: f"{PARTS}/{_name(one)}" for one in samples}
            self.store.add(
                self._item(*pair) for pair in parts.items() if not self.store.has(pair[1])
            )
            weights = {
                self.store.folder / part: _REACH - abs((one - middle).days)
                for one, part in parts.items()
                if self.store.has(part)
            }
            if len(weights) >= _FEWEST:
                growth = years * self.source.growth_ppb_per_year
                text = (
                    f"a climatology: the weeks around this date in {middle.year}, {growth:+g} ppb"
                )
                self.store.write(_mark(day), Path.touch)
                self.store.write(_name(day), partial(_write_mean, weights, day, growth, text))
                return
        raise ServiceError(f"{self.source.version} has this season in no year")


def _name(day: date) -> str:
    return f"{_STEM}{day:%Y%m%d}_0000z.nc4"


def _mark(day: date) -> str:
    """Name the empty file which says that a day's own is a climatology."""
    return f"{PARTS}/{day}.made-up"


def _write_mean(weights: dict[Path, int], day: date, growth: float, text: str, path: Path) -> None:
    days = [xr.load_dataset(part, decode_times=False) for part in weights]
    fields = [one[_VARIABLE].values.mean(axis=0, dtype=np.float64) for one in days]
    mean = np.average(fields, axis=0, weights=list(weights.values())) * (1 + growth / _TYPICAL_PPB)
    made = days[0].isel(time=[0]).drop_encoding().assign_attrs({CLIMATOLOGY: text})
    made[_VARIABLE][0] = mean
    made.coords["time"] = "time", [0.0], {"units": f"minutes since {day} 00:00:00"}
    made.to_netcdf(path)
