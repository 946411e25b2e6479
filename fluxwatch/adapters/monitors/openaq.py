"""OpenAQ's values: files of its archive, exports of its Explorer, and replies of its API."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters import cells
from fluxwatch.adapters.monitors.replies import Location, Measurement, read_reply
from fluxwatch.adapters.monitors.sensors import sensors_of
from fluxwatch.adapters.monitors.sheet import GASES, Sheet, Values
from fluxwatch.adapters.monitors.site_lists import SETTING, SiteLists
from fluxwatch.adapters.tables import Columns, read_table
from fluxwatch.core.units import DAY, Species
from fluxwatch.errors import InputError, SettingsError

DATASET = "openaq"
#: The archive's columns, and two that the API adds. ``datetime`` is the end of ``duration`` s.
FIELDS = (
    "location_id", "sensors_id", "datetime", "lat", "lon", "parameter", "units", "value",
    "duration", "flagged",
)  # fmt: skip
_OTHER_NAMES = {"datetime": "datetimeutc", "units": "unit", "sensors_id": "sensor_id"}
_REQUIRED = ("location_id", "lat", "lon", "parameter", "value")
_OPTIONAL = (*_OTHER_NAMES, *_OTHER_NAMES.values(), "duration", "flagged", "ismobile", "ismonitor")
_HOUR = 3600.0  # s


def is_header(line: str) -> bool:
    """Say whether a line heads one of its tables, and not one of the user's own."""
    names = set(re.findall(r"\w+", line.lower()))
    return {"location_id", "parameter"} <= names and "species" not in names


def is_reply(start: str) -> bool:
    """Say whether a file starts as the API's replies do."""
    return start.lstrip().startswith("{") and "openaq" in start and '"results"' in start


def from_table(path: Path) -> pd.DataFrame:
    """Return an archive file's or an export's rows under ``FIELDS``, and ``is_reference``."""
    table = read_table(path, Columns(_REQUIRED, _OPTIONAL))
    is_broken, is_utc = table.isna().all(axis="columns"), table["datetime"].isna().all()
    for name, other in _OTHER_NAMES.items():
        table[name] = table[other] if table[name].isna().all() else table[name]
    if not is_broken.all() and table[["datetime", "units"]].isna().all().any():
        advice = "Keep the columns datetime or datetimeUtc, and units or unit"
        raise InputError(path, "it lacks OpenAQ's column of times or of units", advice)
    style = cells.NumberStyle.of(table, ["value"], None)
    try:
        end, is_local = cells.times(table["datetime"], None)
        value = cells.numbers(table["value"], style)
    except cells.AmbiguousCellError as error:
        raise InputError(path, str(error), "Use the file as OpenAQ gave it") from error
    if is_local.any() and not is_utc:
        raise InputError(path, "its times have lost their offset", "Use the file as OpenAQ gave it")

    def says(name: str, word: str) -> pd.Series:
        return table[name].astype(str).str.strip().str.lower() == word

    labels = "location_id", "sensors_id", "parameter", "units"
    rows = table[[]].assign(
        **{name: cells.labels(table[name]) for name in labels},
        **{name: cells.numbers(table[name], style, is_small=True) for name in ("lon", "lat")},
        datetime=end,
        value=value,
        duration=cells.numbers(table["duration"], style),
        flagged=says("flagged", "true"),
        is_reference=~(says("ismobile", "true") | says("ismonitor", "false")),
    )
    return rows.assign(duration=rows["duration"].where(np.isfinite, _periods(rows)))


def _periods(rows: pd.DataFrame) -> pd.Series:
    """Tell the seconds that each value covers from its sensor's pace: an hour, unless it shows."""
    sensor = sensors_of(rows, "location_id", "sensors_id", "parameter", "units")
    ends = pd.DataFrame({"sensor": sensor, "end": rows["datetime"].to_numpy()}).sort_values("end")
    steps = ends.groupby("sensor")["end"].diff().dt.total_seconds()
    by_sensor = steps.where(steps > 0).sort_index().groupby(sensor)
    least, count = by_sensor.transform("min"), by_sensor.transform("count")
    is_daily = least.between(DAY - _HOUR, DAY + _HOUR) & (count > 1)
    return least.where(least < _HOUR, np.where(is_daily, DAY, _HOUR)).set_axis(rows.index)


def from_results(found: Sequence[Measurement], sensor: int, place: Location | None) -> pd.DataFrame:
    """Return the same of one sensor's measurements."""
    names = list(Measurement.model_fields)
    rows = pd.DataFrame([vars(one) for one in found], columns=names)
    start, end = (pd.to_datetime(rows[name], utc=True) for name in ("start", "end"))
    return pd.DataFrame(
        {
            "location_id": str(place.id) if place else "0",
            "sensors_id": str(sensor),
            "datetime": end.dt.tz_localize(None),
            "lat": place.lat if place else 1.0,
            "lon": place.lon if place else 1.0,
            "parameter": rows["parameter"],
            "units": rows["unit"],
            "value": rows["value"].astype(float),
            "duration": (end - start).dt.total_seconds(),
            "flagged": rows["flagged"].astype(bool),
            "is_reference": not place or (place.is_monitor and not place.is_mobile),
        }
    ).rename_axis("result")


def parse_table(path: Path, celsius: float | None) -> Sheet:
    """Read a table whose masses are at ``celsius``."""
    return _sheet("OpenAQ table", from_table(path), celsius, has_positions=True)


def parse_reply(path: Path, celsius: float | None, lists: SiteLists | None) -> Sheet:
    """Read a sensor's measurements. Without ``lists``, it is given a made-up position."""
    found, sensor, place = read_reply(path, Measurement), 0, None
    if lists is not None:
        # A reply says neither whose it is nor where that lies.
        named = {int(number) for number in re.findall(r"\d+", path.name)} & lists.openaq.keys()
        if len(named) != 1:
            raise SettingsError(
                f"{path} does not say where it was measured. Put its sensor's number in its name, "
                f"as in sensor-3916.json, and the reply of /locations in {SETTING}."
            )
        place = lists.openaq[sensor := named.pop()]
    return _sheet(
        "OpenAQ API reply", from_results(found, sensor, place), celsius, has_positions=False
    )


def _sheet(name: str, rows: pd.DataFrame, celsius: float | None, *, has_positions: bool) -> Sheet:
    gases = [one for one in GASES if cells.names_gas(rows["parameter"], one).any()]
    details = {"parameters": sorted(set(rows["parameter"]) - {""})}
    broken = int((rows["parameter"] == "").sum())
    values = partial(_values, rows, celsius)
    return Sheet(name, DATASET, len(rows), gases, values, broken, has_positions, details)


def _values(rows: pd.DataFrame, celsius: float | None, species: Species) -> Values:
    rows = rows[cells.names_gas(rows["parameter"], species)]
    values = rows[["lon", "lat", "value"]].assign(
        site="OpenAQ " + rows["location_id"].astype(str),  # names differ between the forms
        sensor=rows["sensors_id"],
        start=rows["datetime"] - pd.to_timedelta(rows["duration"], unit="s"),
        end=rows["datetime"],
        unit=rows["units"],
        scale=cells.scales(rows["units"].rename("unit"), species, celsius)[0],
    )
    faults = {"no_reference_monitor": ~rows["is_reference"], "flagged": rows["flagged"]}
    return Values(values, {reason: fault.to_numpy(bool) for reason, fault in faults.items()})
