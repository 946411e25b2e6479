"""Where sites lie: CNEMC's lists, which come in dated editions, and OpenAQ's of locations."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters import cells
from fluxwatch.adapters.monitors import replies
from fluxwatch.adapters.tables import Columns, read_table
from fluxwatch.errors import InputError, SettingsError

CODE, LON, LAT = "监测点编码", "经度", "纬度"
SETTING = "observations.stations.site_lists"
_DATE = re.compile(r"(20\d\d)[-._]?(\d\d)[-._]?(\d\d)")


def read_site_list(path: Path) -> pd.DataFrame:
    """Return ``lon`` and ``lat`` by code. They are NaN if unknown, or if it ``has_two``."""
    table, style = read_table(path, Columns((CODE, LON, LAT))), cells.NumberStyle(frozenset("."))
    lon, lat = (cells.numbers(table[name], style, is_small=True) for name in (LON, LAT))
    sites = pd.DataFrame({"code": np.asarray(cells.labels(table[CODE])), "lon": lon, "lat": lat})
    by_code = sites[sites["code"] != ""].replace(np.inf, np.nan).groupby("code")
    has_two = (by_code.nunique() > 1).any(axis="columns")
    return by_code.first().mask(has_two).assign(has_two=has_two)


def edition_of(path: Path) -> date | None:
    """Return the date in a list's name, from which it holds."""
    with suppress(ValueError):
        if match := _DATE.search(path.name):
            return date(*map(int, match.groups()))
    return None


class SiteLists:
    """The lists of a run, each read when it is first needed."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._replies = [path for path in paths if path.suffix.lower() == ".json"]
        self._tables = [path for path in paths if path not in self._replies]

    def cnemc(self, day: date) -> pd.DataFrame | None:
        """Return the positions on a date, as from ``read_site_list``; None if there is no list.

        A list with no date comes first, then the edition in force, and for the codes that those
        lack, the others by their nearness in time.
        """
        if not self._tables:
            return None
        dates = {path: since for path in self._tables if (since := edition_of(path))}
        in_force = max((since for since in dates.values() if since <= day), default=None)
        dated = sorted(dates, key=lambda path: (dates[path] != in_force, abs(dates[path] - day)))
        order = [*(path for path in self._tables if path not in dates), *dated]
        sites = pd.concat([self._editions[path] for path in order])
        return sites[~sites.index.duplicated()]

    @cached_property
    def openaq(self) -> dict[int, replies.Location]:
        """The locations, by their sensors' numbers."""
        try:
            places = [
                one for path in self._replies for one in replies.read_reply(path, replies.Location)
            ]
        except InputError as error:
            raise _unreadable(error) from error
        return {sensor.id: place for place in places for sensor in place.sensors}

    @cached_property
    def _editions(self) -> dict[Path, pd.DataFrame]:
        try:
            return {path: read_site_list(path) for path in self._tables}
        except InputError as error:
            raise _unreadable(error) from error


def _unreadable(error: InputError) -> SettingsError:
    """Keep a list's fault from being blamed on the file of values that needed it."""
    return SettingsError(f"A file in {SETTING} cannot be used. {error}")
