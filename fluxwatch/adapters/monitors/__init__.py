"""The files of the air-quality networks: NO2, O3 and CO from CNEMC and OpenAQ."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters import cells
from fluxwatch.adapters.gases import of_gases
from fluxwatch.adapters.monitors import cnemc, openaq, replies
from fluxwatch.adapters.monitors.sheet import Sheet, screened
from fluxwatch.adapters.monitors.site_lists import (
    CODE,
    SETTING,
    SiteLists,
    edition_of,
    read_site_list,
)
from fluxwatch.adapters.monitors.text import opening
from fluxwatch.adapters.readings import screen, summarise_reading
from fluxwatch.adapters.summary import Summary
from fluxwatch.config import StationSettings
from fluxwatch.core.observations import Reading
from fluxwatch.core.units import Species
from fluxwatch.errors import InputError

SHOWN_CELSIUS = 25.0  # at which ``inspect``, which has no settings, converts masses
SHOWN_NOTE = (
    f"masses were converted at {SHOWN_CELSIUS:g} C; a run needs "
    "observations.stations.reference_celsius"
)


def read_monitors(
    path: Path, gases: Iterable[Species], settings: StationSettings, lists: SiteLists
) -> list[Reading] | None:
    """Read some gases, and count every value left out. Return None for another format."""
    if _is_list(start := opening(path)):
        raise InputError(path, "it is a list of sites", f"Name it under {SETTING}")
    if (sheet := _parse(path, start, settings.reference_celsius, lists)) is None:
        return None
    with cells.settled_by_settings(path):
        return [screened(sheet, species, settings.default_height_m) for species in gases]


def summarise(path: Path) -> Summary | None:
    """Say what is kept of a file, if its sites have positions; or what a list of sites holds."""
    start = opening(path)
    if openaq.is_reply(start) and _is_list(start):
        return _summarise_catalogue(path, start)
    if sheet := _parse(path, start, SHOWN_CELSIUS, None):
        if not sheet.gases:
            rejected = +Counter(other_species=sheet.size - sheet.broken, broken_row=sheet.broken)
            return Summary(sheet.format, 0, dict(rejected), None, "", sheet.details)
        return of_gases(
            {one.name: _summary(sheet, one) for one in sheet.gases}, "as_written", "faults"
        )
    if path.suffix.lower() in (".csv", ".xlsx"):
        with suppress(InputError):
            return _summarise_list(path)
    return None


def _is_list(start: str) -> bool:
    if openaq.is_reply(start):
        return '"datetimeFirst"' in start or '"sensors"' in start
    return CODE in start.partition("\n")[0]


def _parse(path: Path, start: str, celsius: float | None, lists: SiteLists | None) -> Sheet | None:
    line = start.partition("\n")[0]
    if cnemc.is_header(line):
        return cnemc.parse(path, lists)
    if openaq.is_reply(start):
        return openaq.parse_reply(path, celsius, lists)
    return openaq.parse_table(path, celsius) if openaq.is_header(line) else None


def _summary(sheet: Sheet, species: Species) -> Summary:
    reading, rows = screened(sheet, species, 0.0), sheet.values(species).rows
    written = rows[np.isfinite(rows["value"])].groupby("unit", observed=True)["value"]
    details = {
        "species": species.name,
        "sites": len(pd.unique(reading.kept.site)),
        "as_written": {unit: {"values": len(v), "mean": float(v.mean())} for unit, v in written},
        "faults": {why: n for why, n in reading.rejected.items() if why != "other_species"},
        **sheet.details,
    }
    if sheet.dataset == openaq.DATASET and cells.scales(rows["unit"], species, 0.0)[1].any():
        details["reference"] = SHOWN_NOTE
    summary = summarise_reading(sheet.format, reading, species, details)
    if sheet.has_positions:
        return summary
    known = {key: value for key, value in summary.details.items() if key != "bbox"}
    return replace(summary, details=known | {"positions": f"a run takes them from {SETTING}"})


def _summarise_list(path: Path) -> Summary:
    sites, rejected = read_site_list(path), Counter[str]()
    faults = {
        "two_positions": sites["has_two"].to_numpy(),
        "no_position": sites[["lon", "lat"]].isna().any(axis="columns").to_numpy(),
    }
    kept = sites[screen(np.ones(len(sites), dtype=bool), faults, rejected)]
    details = {
        "holds_from": str(edition_of(path) or "any date: its name has none"),
        "sharing_a_position": int(kept.duplicated().sum()),
    }
    return Summary("CNEMC site list", len(kept), dict(rejected), None, "", details)


def _summarise_catalogue(path: Path, start: str) -> Summary:
    if '"sensors"' in start:
        places = replies.read_reply(path, replies.Location)
        name, size, sensors = "locations", len(places), [s for one in places for s in one.sensors]
    else:
        sensors = replies.read_reply(path, replies.Sensor)
        name, size = "sensors", len(sensors)
    details = {"sensors": len(sensors), "parameters": sorted({one.parameter for one in sensors})}
    return Summary(f"OpenAQ {name}", size, {}, None, "", details)
