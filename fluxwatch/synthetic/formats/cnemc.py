"""Made-up values in the daily files and the site list of China's national network."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters.monitors.cnemc import BEIJING, HEADER, file_name, unit_scale
from fluxwatch.adapters.monitors.site_lists import CODE, LAT, LON
from fluxwatch.core.arrays import Floats, Labels, Times
from fluxwatch.core.units import CO, SPECIES

SITE_LISTS = "site_lists"  # the folder, within that of the daily files
_TYPES = (
    "AQI", "PM2.5", "PM2.5_24h", "PM10", "PM10_24h", "SO2", "SO2_24h", "NO2", "NO2_24h", "O3",
    "O3_24h", "O3_8h", "O3_8h_24h", "CO", "CO_24h",
)  # fmt: skip


def write_cnemc(
    folder: Path,
    sites: Sequence[str] | Labels,
    lon: Floats,
    lat: Floats,
    hour_ends_utc: Times,
    values: Mapping[str, Floats],
) -> Path:
    """Write a file for each date in Beijing, and a site list, whose path is returned.

    ``values`` has any of no2, o3 and co as ``[hour, site]`` in mol/mol, with NaN where missing.
    """
    stamps = pd.DatetimeIndex(hour_ends_utc + BEIJING)
    cells = {name.upper(): _cells(name, one, hour_ends_utc) for name, one in values.items()}
    listed = folder / SITE_LISTS / f"site_list_{stamps.min():%Y-%m-%d}.csv"
    listed.parent.mkdir(parents=True, exist_ok=True)
    columns = {CODE: sites, "监测点名称": sites, "城市": "虚构", LON: lon, LAT: lat, "对照点": "N"}
    pd.DataFrame(columns).round(4).to_csv(listed, index=False)
    days: dict[str, list[Sequence[str]]] = {}
    for hour, stamp in enumerate(stamps):
        lines = days.setdefault(file_name(stamp), [[*HEADER, *sites]])
        for kind in _TYPES:
            row = cells[kind][hour] if kind in cells else [""] * len(sites)
            lines.append([f"{stamp:%Y%m%d}", str(stamp.hour), kind, *row])
    for name, lines in days.items():
        (folder / name).write_text("".join(",".join(line) + "\n" for line in lines))
    return listed


def _cells(name: str, values: Floats, ends: Times) -> Labels:
    """Round to the network's steps, of which it never reports less than one."""
    step = 0.1 if SPECIES[name] == CO else 1.0
    steps = np.maximum(np.rint(values / unit_scale(SPECIES[name], ends)[:, None] / step), 1)
    return np.where(np.isnan(values), "", np.char.mod("%g", steps * step))
