"""``emissions.png``: the prior, the posterior, their difference, and where observations spoke."""

import textwrap
from datetime import date
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from fluxwatch.core.grid import wrap_longitude
from fluxwatch.core.units import YEAR
from fluxwatch.products.cf import Frame
from fluxwatch.products.record import Note
from fluxwatch.products.totals import Total

_TONNES_PER_KM2_YEAR = 1e3 * YEAR  # from kg m-2 s-1
_UNIT = "t km$^{-2}$ yr$^{-1}$"
_GREY = "0.8"
_VERDICTS = {
    "inventory": "mostly the inventory",
    "both": "partly decided by observations",
    "observations": "mostly decided by observations",
}
_SHOWN_NOTES = "no_observations", "all_rejected", "partial_inventory"


def draw_picture(
    path: Path, frame: Frame, day: date, maps: xr.Dataset, total: Total, notes: list[Note]
) -> None:
    """Draw four maps from ``emission_maps`` under the domain's total."""
    prior, posterior = (
        maps[f"ch4_{n}"].values[0] * _TONNES_PER_KM2_YEAR for n in ("prior", "posterior")
    )
    uncovered = maps["ch4_inventory_coverage"].values < 0.01
    top = max(float(np.quantile(np.maximum(prior, posterior), 0.998)), 1e-6)
    flux = PowerNorm(0.5, 0, top)
    change = Normalize(-top / 4, top / 4)
    panels = (
        ("Prior: the inventory", np.ma.masked_where(uncovered, prior), "YlOrBr", flux, _UNIT),
        ("Posterior: the estimate", posterior, "YlOrBr", flux, _UNIT),
        ("Posterior minus prior", posterior - prior, "RdBu_r", change, _UNIT),
        (
            "Error reduction",
            100 * maps["ch4_error_reduction"].values[0],
            "Blues",
            Normalize(0, 100),
            "%",
        ),
    )

    beyond = {"YlOrBr": "max", "RdBu_r": "both", "Blues": "neither"}
    figure = Figure(figsize=(10, 9))
    layout = {"left": 0.07, "right": 0.95, "bottom": 0.08, "top": 0.87, "hspace": 0.2}
    lon, lat = frame.grid.nodes
    for axes, (title, values, colours, norm, unit) in zip(
        figure.subplots(2, 2, gridspec_kw=layout).flat, panels, strict=True
    ):
        cmap = colormaps[colours].with_extremes(bad=_GREY)
        mesh = axes.pcolormesh(lon, lat, values, cmap=cmap, norm=norm)
        axes.set_aspect(1 / np.cos(np.radians(lat.mean())))
        axes.set_title(title, y=1.0)
        axes.locator_params(nbins=5)
        axes.xaxis.set_major_formatter(lambda x, _: _degrees(float(wrap_longitude(x)), "W", "E"))
        axes.yaxis.set_major_formatter(lambda y, _: _degrees(y, "S", "N"))
        figure.colorbar(mesh, ax=axes, label=unit, shrink=0.85, extend=beyond[colours])

    label = "SYNTHETIC DATA. " if frame.synthetic else ""
    figure.text(
        0.5, 0.96, f"{label}Methane emissions on {day}", ha="center", size=15, weight="bold"
    )
    headline = (
        f"{total.posterior:.3g} Tg a year (90 % interval {total.posterior_lower:.3g} to "
        f"{total.posterior_upper:.3g}) against {total.prior:.3g} in the inventory: "
        f"{_VERDICTS[total.decided_by]}"
    )
    figure.text(0.5, 0.925, headline, ha="center", size=11)
    caveats = [note.text for note in notes if note.code in _SHOWN_NOTES]
    caveats += ["Grey cells have no inventory."] * bool(uncovered.any())
    footer = textwrap.fill(" ".join(caveats), 150, max_lines=2)
    figure.text(0.5, 0.012, footer, ha="center", size=9, parse_math=False)
    figure.savefig(path, dpi=100, pil_kwargs={"compress_level": 3})


def _degrees(value: float, negative: str, positive: str) -> str:
    return f"{abs(value):g}°{negative if value < 0 else positive}"
