"""EDGAR's tables of monthly, weekly and hourly shares (Crippa et al. 2020)."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters.tables import Columns, read_table
from fluxwatch.core.arrays import Floats
from fluxwatch.errors import InputError

_COUNTRY, _ACTIVITY = "country_code_a3", "activity_code"
_HOURS = [f"h{hour}" for hour in range(1, 25)]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_REGION, _DESCRIPTION = "region/country", "activity sector description"
_AGAIN = "Take the table from EDGAR again"


def read_weeks(
    hourly: Path, weekly: Path, weekdays: Path, weekends: Path, *, country: str
) -> dict[str, Floats]:
    """Return a country's weights ``[month, weekday, hour]``, by activity code."""
    weekend = _rows(weekends, {_COUNTRY: country}, ["weekend_type_id"])["weekend_type_id"].iloc[0]
    kinds = _rows(weekdays, {"weekend_type_id": f"{weekend:.0f}"}, ["weekday_id", "daytype_id"])
    kind_of_day = _picked(weekdays, kinds, {"weekday_id": range(1, 8)}, ["daytype_id"]).ravel()
    hours = _rows(hourly, {_COUNTRY: country}, ["month_id", "daytype_id", *_HOURS], _ACTIVITY)
    days = _rows(weekly, {_COUNTRY: country}, ["weekday_id", "daily_factor"], _ACTIVITY)
    weeks = {}
    for code in sorted({*hours[_ACTIVITY], *days[_ACTIVITY]}):
        week: Floats = np.ones((12, 7, 24))
        if len(own := hours[hours[_ACTIVITY] == code]):
            week = _picked(
                hourly, own, {"month_id": range(1, 13), "daytype_id": kind_of_day.tolist()}, _HOURS
            )
        if len(own := days[days[_ACTIVITY] == code]):
            week = week * _picked(weekly, own, {"weekday_id": range(1, 8)}, ["daily_factor"])
        weeks[code] = week
    return weeks


def read_months(path: Path, regions: list[str], description: str) -> Floats:
    """Return an activity's shares in the first region that has it: of any year, or the latest."""
    table = _rows(path, {}, ["year", *_MONTHS], _REGION, _DESCRIPTION)
    table = table[table[_REGION].isin(regions)]
    for region in regions:
        own = table[(table[_REGION] == region) & (table[_DESCRIPTION] == description.strip())]
        if len(own):
            year = 0 if (own["year"] == 0).any() else own["year"].max()
            return _picked(path, own, {"year": [year]}, _MONTHS).ravel()
    close = difflib.get_close_matches(description, table[_DESCRIPTION].unique(), cutoff=0.3)
    advice = f"Use one such as {', '.join(map(repr, close))}" if close else "Check the region"
    raise InputError(path, f"it has no {description!r} for {' or '.join(regions)}", advice)


def _rows(path: Path, wanted: dict[str, str], numbers: list[str], *labels: str) -> pd.DataFrame:
    table = read_table(path, Columns(required=[*wanted, *labels, *numbers]))
    for name in (*wanted, *labels):
        table[name] = table[name].astype(str).str.strip()
    for name, value in wanted.items():
        if (table := table[table[name] == value]).empty:
            raise InputError(path, f"it has no row whose {name} is {value!r}", "Check the country")
    return table.assign(**{name: pd.to_numeric(table[name], errors="coerce") for name in numbers})


def _picked(
    path: Path, rows: pd.DataFrame, keys: dict[str, Sequence[float]], values: list[str]
) -> Floats:
    """Return ``[*keys, value]``. Each combination of keys needs one row of shares."""
    rows = rows.drop_duplicates([*keys, *values])
    if rows.duplicated(list(keys)).any():
        line = f"{rows.index.name} {rows.index[rows.duplicated(list(keys))][0]}"
        raise InputError(path, f"{line} contradicts an earlier one", _AGAIN)
    wanted = pd.MultiIndex.from_product(list(keys.values()), names=list(keys)).to_frame(index=False)
    found: Floats = wanted.astype(float).merge(rows, how="left")[values].to_numpy(float)
    if not (is_sound := (found >= 0).all(axis=1) & np.isfinite(found).all(axis=1)).all():
        which = ", ".join(f"{k} {v:g}" for k, v in wanted.iloc[int(is_sound.argmin())].items())
        raise InputError(path, f"it has no sound shares for {which}", _AGAIN)
    if not found.any():
        raise InputError(path, f"{rows.index.name} {rows.index[0]} has only zeros", _AGAIN)
    return found.reshape(*map(len, keys.values()), len(values))
