"""The hourly files of China's national network: a row for each hour and type, a column a site."""

import csv
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters import cells
from fluxwatch.adapters.monitors.sheet import GASES, Sheet, Values
from fluxwatch.adapters.monitors.site_lists import SETTING, SiteLists
from fluxwatch.adapters.monitors.text import whole_text
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.monitors import microgram
from fluxwatch.core.units import CO, Species
from fluxwatch.core.windows import HOUR
from fluxwatch.errors import InputError, SettingsError

DATASET, HEADER = "cnemc", ("date", "hour", "type")
BEIJING = 8 * HOUR  # ahead of UTC
_AMENDED = np.datetime64("2018-09-01") - BEIJING  # GB 3095-2012, from 273 K to 298.15 K
TYPES = {species.name.upper(): species for species in GASES}


def file_name(day: date) -> str:
    """Name the file of a date in Beijing."""
    return f"china_sites_{day:%Y%m%d}.csv"


def unit_scale(species: Species, ends: Times) -> Floats:
    """Return the files' unit in mol/mol, for the hours that end at some UTC times."""
    celsius = np.where(ends > _AMENDED, 25.0, -0.15)
    return microgram(species, celsius) * (1e3 if species == CO else 1.0)


def is_header(line: str) -> bool:
    """Say whether a line is the first of such a file."""
    return bool(re.match(r'\W*date"?,"?hour"?,"?type"?,', line))


def parse(path: Path, lists: SiteLists | None) -> Sheet:
    """Read a file. Without ``lists``, every site is given one made-up position."""
    text = whole_text(path)
    header, *lines = (line for line in csv.reader(text.splitlines()) if line)
    sites = [name.strip() for name in header[len(HEADER) :]]
    if not all(map(str.isascii, sites)):
        advice = "Use the files named china_sites, whose columns are codes such as 1001A"
        raise InputError(path, "its columns are cities or names, and no sites' codes", advice)
    rows: dict[Species, dict[datetime, list[str]]] = {species: {} for species in GASES}
    broken = others = 0
    for line in lines:
        is_cut = line is lines[-1] and len(line) < len(header) and not text.endswith(("\n", "\r"))
        if line == header:  # of files that were joined
            continue
        if is_header(",".join(line[:4])):
            advice = "Keep each day in a file of its own"
            raise InputError(path, "it joins files whose columns differ", advice)
        if (stamp := _stamp(line)) is None or is_cut or any(line[len(header) :]):
            broken += 1
        elif (species := TYPES.get(line[2].strip())) is None:
            others += len(sites)
        else:
            others += len(sites) * (stamp in rows[species])  # the later row is a revision
            rows[species][stamp] = (line + [""] * len(header))[len(HEADER) : len(header)]
    stamps = {stamp for by_hour in rows.values() for stamp in by_hour}
    if not stamps:
        raise InputError(path, "it has no dated row of NO2, O3 or CO", "Download it again")
    # The hours after the last may be yet to come, and must not make a day seem complete.
    days = {stamp.replace(hour=0) for stamp in stamps}
    due = (day + timedelta(hours=hour) for day in sorted(days) for hour in range(24))
    last = max(stamps)
    file = _File(path, sites, [stamp for stamp in due if stamp <= last], rows, lists)
    gases = [species for species in GASES if rows[species]]
    size = len(gases) * len(file.stamps) * len(sites) + others + broken
    absent = [f"{stamp:%Y-%m-%d %H}:00" for stamp in file.stamps if stamp not in stamps]
    details = {"columns": len(sites), "absent_hours_beijing": absent}
    return Sheet("CNEMC hourly", DATASET, size, gases, file.values, broken, False, details)


def _stamp(line: list[str]) -> datetime | None:
    try:
        day, hour, _ = line[: len(HEADER)]
        return datetime.combine(date.fromisoformat(day.strip()), time(int(hour)))
    except ValueError:
        return None


@dataclass(frozen=True)
class _File:
    path: Path
    sites: list[str]
    stamps: list[datetime]  # the ends of hours in Beijing time, the absent ones too
    rows: dict[Species, dict[datetime, list[str]]]
    lists: SiteLists | None

    def values(self, species: Species) -> Values:
        by_hour, width = self.rows[species], len(self.sites)
        text = [cell for stamp in self.stamps for cell in by_hour.get(stamp, [""] * width)]
        value = cells.numbers(pd.Series(text, dtype=object), cells.NumberStyle(frozenset(".")))
        end = np.repeat(np.array(self.stamps, "datetime64[ms]") - BEIJING, width)
        places = self._places()
        rows = pd.DataFrame(
            {
                "site": pd.Categorical(self.sites).take(np.arange(len(text)) % width),
                "sensor": 0,
                "lon": places["lon"].to_numpy(),
                "lat": places["lat"].to_numpy(),
                "start": end - HOUR,
                "end": end,
                "value": value,
                "unit": "mg/m3" if species == CO else "ug/m3",
                "scale": unit_scale(species, end),
            }
        )
        faults = {
            "absent_hour": np.repeat([stamp not in by_hour for stamp in self.stamps], width),
            "two_positions": places["has_two"].eq(True).to_numpy() & ~np.isnan(value),
        }
        return Values(rows, faults)

    def _places(self) -> pd.DataFrame:
        """Return each value's line of the site list."""
        if self.lists is None:
            size = len(self.stamps) * len(self.sites)
            return pd.DataFrame({"lon": 1.0, "lat": 1.0, "has_two": False}, range(size))
        by_day = {}
        for day in {stamp.date() for stamp in self.stamps}:
            if (places := self.lists.cnemc(day)) is None:
                advice = f"Name the network's list of sites in {SETTING}"
                raise SettingsError(f"{self.path} does not say where its sites lie. {advice}.")
            by_day[day] = places.reindex(self.sites)
        return pd.concat([by_day[stamp.date()] for stamp in self.stamps])
