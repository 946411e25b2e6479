"""``emissions.png``: the prior, the posterior, their difference, and where observations spoke."""

import textwrap
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.image import imsave
from numpy.typing import NDArray

from fluxwatch.core.grid import Grid, wrap_longitude
from fluxwatch.products.cf import Frame
from fluxwatch.products.record import Note
from fluxwatch.products.report.maps import TONNES_PER_KM2_YEAR, degrees
from fluxwatch.products.report.scales import figure
from fluxwatch.products.report.sectors import TITLES
from fluxwatch.products.totals import DOMAIN, Total

_UNIT = "t km$^{-2}$ yr$^{-1}$"
_GREY = "0.8"
_VERDICTS = {
    "inventory": "mostly the inventory",
    "both": "partly decided by observations",
    "observations": "mostly decided by observations",
}
_SHOWN_NOTES = "no_observations", "all_rejected", "partial_inventory"
_PANELS = (  # title, colours, unit, and the ends of the scale that values may pass
    ("Prior: the inventory", "YlOrBr", _UNIT, "max"),
    ("Posterior: the estimate", "YlOrBr", _UNIT, "max"),
    ("Posterior minus prior", "RdBu_r", _UNIT, "both"),
    ("Error reduction", "Blues", "%", "neither"),
)


class _Sheet:
    """The figure of one grid. Laying out its axes takes longer than all else that a day draws."""

    def __init__(self, grid: Grid) -> None:
        self.figure, self.meshes = Figure(figsize=(10, 9), dpi=100), []
        self.canvas = FigureCanvasAgg(self.figure)
        layout = {"left": 0.07, "right": 0.95, "bottom": 0.08, "top": 0.87, "hspace": 0.2}
        lon, lat = grid.nodes
        norms = PowerNorm(0.5, 0, 1), PowerNorm(0.5, 0, 1), Normalize(-1, 1), Normalize(0, 100)
        self._changing: list[Artist] = []
        for axes, (title, colours, unit, beyond), norm in zip(
            self.figure.subplots(2, 2, gridspec_kw=layout).flat, _PANELS, norms, strict=True
        ):
            cmap = colormaps[colours].with_extremes(bad=_GREY)
            mesh = axes.pcolormesh(lon, lat, np.zeros(grid.shape), cmap=cmap, norm=norm)
            axes.set_aspect(1 / np.cos(np.radians(lat.mean())))
            axes.set_title(title, y=1.0)
            axes.locator_params(nbins=5)
            axes.xaxis.set_major_formatter(lambda x, _: degrees(float(wrap_longitude(x)), "W", "E"))
            axes.yaxis.set_major_formatter(lambda y, _: degrees(y, "S", "N"))
            bar = self.figure.colorbar(mesh, ax=axes, label=unit, shrink=0.85, extend=beyond)
            self.meshes.append(mesh)
            self._changing += [mesh, *axes.spines.values(), *[bar.ax] * (unit == _UNIT)]
        self.lines = [
            self.figure.text(0.5, y, "", ha="center", size=size, weight=weight, parse_math=False)
            for y, size, weight in ((0.96, 15, "bold"), (0.925, 11, None), (0.012, 9, None))
        ]
        self._changing += self.lines
        for artist in self._changing:
            artist.set_animated(True)
        self.canvas.draw()
        self._background = self.canvas.copy_from_bbox(self.figure.bbox)

    def pixels(self) -> NDArray[np.uint8]:
        self.canvas.restore_region(self._background)
        for artist in self._changing:
            self.figure.draw_artist(artist)
        return np.array(self.canvas.buffer_rgba())


_sheet = lru_cache(maxsize=1)(_Sheet)


def draw_picture(
    path: Path,
    frame: Frame,
    day: date,
    maps: xr.Dataset,
    totals: Mapping[str, Total],
    notes: list[Note],
) -> None:
    """Draw, for each gas, four maps from ``emission_maps`` under its headline's total."""
    sheets = [_draw(gas, frame, day, maps, total, notes) for gas, total in totals.items()]
    imsave(path, np.concatenate(sheets), pil_kwargs={"compress_level": 3})


def _draw(
    gas: str, frame: Frame, day: date, maps: xr.Dataset, total: Total, notes: list[Note]
) -> NDArray[np.uint8]:
    prior, posterior = (
        maps[f"{gas}_{n}"].values[0] * TONNES_PER_KM2_YEAR for n in ("prior", "posterior")
    )
    uncovered, sheet = maps[f"{gas}_inventory_coverage"].values < 0.01, _sheet(frame.grid)
    top = max(float(np.quantile(np.maximum(prior, posterior), 0.998)), 1e-6)
    panels = (
        (np.ma.masked_where(uncovered, prior), (0, top)),
        (posterior, (0, top)),
        (posterior - prior, (-top / 4, top / 4)),
        (100 * maps[f"{gas}_error_reduction"].values[0], (0, 100)),
    )
    for mesh, (values, limits) in zip(sheet.meshes, panels, strict=True):
        mesh.set(array=values, clim=limits)

    title = f"{'SYNTHETIC DATA. ' * frame.synthetic}{TITLES[gas]} emissions on {day}"
    title += "" if total.region == DOMAIN else f": {textwrap.shorten(total.region, 40)}"
    headline = (
        f"{figure(total.posterior)} Tg a year (90 % interval {figure(total.posterior_lower)} to "
        f"{figure(total.posterior_upper)}) against {figure(total.prior)} in the inventory: "
        f"{_VERDICTS[total.decided_by]}"
    )
    caveats = [note.text for note in notes if note.code in _SHOWN_NOTES]
    caveats += ["Grey cells have no inventory."] * bool(uncovered.any())
    footer = textwrap.fill(" ".join(caveats), 150, max_lines=2)
    for line, text in zip(sheet.lines, (title, headline, footer), strict=True):
        line.set_text(text)
    return sheet.pixels()
