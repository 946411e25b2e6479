"""``ozone.nc``: the day's ozone at the ground, what limits it, and what made and destroyed it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from fluxwatch.core.arrays import Floats
from fluxwatch.core.sources import BIOGENIC
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.inversion.ensemble import State
from fluxwatch.inversion.tags import CUT, SCENARIOS
from fluxwatch.products.cf import Frame, open_product
from fluxwatch.products.estimate import Estimate, member_totals
from fluxwatch.transport.chemistry.pathways import PATHWAYS, SIGNS, SPANS

OZONE_FILE = "ozone.nc"
#: In ppb. Where neither cut moves the MDA8 by this much, no regime is named.
LEAST_RESPONSE = 0.1
_PPB = "1e-9"
_RUNS = {
    "posterior": "with the emissions as estimated before each window's observations",
    "less_nox": f"with {CUT:.0%} less of people's NOx",
    "less_nmvoc": f"with {CUT:.0%} less of people's NMVOC",
    "prior": "with the inventory",
}


def mda8(hours: Floats) -> Floats:
    """Return the highest mean of eight hours running, along the first axis."""
    return np.asarray(sliding_window_view(hours, 8, axis=0).mean(axis=-1).max(axis=0))


def regime(posterior: Floats, less_nox: Floats, less_nmvoc: Floats) -> Floats:
    """Return 1 where only a cut in NOx lowers ozone, -1 where only one in VOC does, or NaN."""
    by_nox, by_voc = posterior - less_nox, posterior - less_nmvoc
    both = np.abs(by_nox) + np.abs(by_voc)
    responds = np.maximum(np.abs(by_nox), np.abs(by_voc)) >= LEAST_RESPONSE
    return np.asarray(np.divide(by_nox - by_voc, both, out=np.nan * both, where=responds))


def ozone_maps(frame: Frame, state: State, land_cover: Mapping[str, Floats]) -> xr.Dataset:
    """Describe ozone's record of a day, and each class of land's share of the isoprene."""
    data, blocks = frame.maps(), state.blocks()
    peaks = dict(zip(SCENARIOS, np.moveaxis(mda8(blocks["hours"]), -1, 0), strict=True))
    for name, peak in peaks.items():
        meaning = f"highest eight-hour mean of ozone that ends in the day, {_RUNS[name]}"
        data[f"mda8_{name}"] = frame.field(("time",), peak, meaning, _PPB)
    index = regime(*(peaks[name] for name in SCENARIOS[:3]))
    meaning = "1 where NOx limits ozone and -1 where VOC do; NaN where neither matters"
    data["regime"] = frame.field(("time",), index, meaning, "1")

    titles = [title for title, _ in PATHWAYS.values()]
    data.coords["pathway_name"] = "pathway", titles, {"long_name": "reactions"}
    for (span, (start, end)), terms in zip(SPANS.items(), blocks["pathways"], strict=True):
        for name in ("posterior", "prior"):
            own = terms[..., SCENARIOS.index(name)]
            words = f"O3 + NO2 in the lowest layer from {start} to {end} solar time, {_RUNS[name]}"
            data[f"{span}_pathways_{name}"] = frame.field(
                ("pathway", "time"),
                SIGNS[:, None, None] * own[:-1],
                f"each pathway's change to {words}",
                _PPB,
            )
            meaning = f"the change that chemistry and deposition made to {words}"
            data[f"{span}_change_{name}"] = frame.field(("time",), own[-1], meaning, _PPB)
    meaning = "times that the solver gave up in the column, and left some air as it was"
    data["solver_failures"] = frame.field(("time",), blocks["failures"], meaning, "1")
    if land_cover:
        data.coords["land_name"] = "land", list(land_cover), {"long_name": "class of land cover"}
        shares, meaning = np.stack(list(land_cover.values())), "its share of the cell's isoprene"
        data["isoprene_share"] = frame.field(("land",), shares, meaning, "1")
    return data


def isoprene_by_land(estimate: Estimate, cover: Mapping[str, Floats], area: Floats) -> pd.DataFrame:
    """Return Tg a year within ``area[y, x]`` m2: a row for each class, the prior, then members."""
    if not cover:
        return pd.DataFrame()
    sources, areas = estimate.sources, np.stack(list(cover.values())) * area
    sector = sources.sectors.index(BIOGENIC)
    prior = np.einsum("ryx,yx->r", areas, sources.inventory[sector])
    members = member_totals(sources, estimate.factors, areas)[:, sector]
    return pd.DataFrame(np.column_stack([prior, members]) / TG_PER_YEAR, index=list(cover))


class OzonePeriod:
    """The means of some days' files. Add the days, and then ask."""

    def __init__(self, area: Floats) -> None:
        self.area, self.days = area, 0
        self._sums: dict[str, Floats] = {}
        self._land, self._points = pd.DataFrame(), list[pd.DataFrame]()

    def add(self, path: Path, nmvoc: Estimate, points: pd.DataFrame) -> None:
        """Add a day, with its observations of ozone as ``read_points`` gives them."""
        with open_product(path) as data:
            for name, variable in data.variables.items():
                if name.startswith(("mda8", *SPANS)):
                    self._sums[name] = self._sums.get(name, 0.0) + variable[..., 0, :, :]
            has_land = "land_name" in data.variables
            names, shares = (
                (data["land_name"][:], data["isoprene_share"][:]) if has_land else ([], [])
            )
        cover = dict(zip(names, shares, strict=True))
        self._land = self._land.add(isoprene_by_land(nmvoc, cover, self.area), fill_value=0)
        self._points.append(points)
        self.days += 1

    def mean(self, name: str) -> Floats:
        """Return one of the file's maps."""
        return self._sums[name] / self.days

    @property
    def land(self) -> pd.DataFrame:
        """The mean of ``isoprene_by_land``."""
        return self._land / self.days

    @property
    def points(self) -> pd.DataFrame:
        """All the observations."""
        return pd.concat([one for one in self._points if len(one)] or self._points[:1])
