"""What the page says of ozone."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fluxwatch.core.arrays import Floats
from fluxwatch.inversion.fit import Fate
from fluxwatch.inversion.tags import CUT, SCENARIOS
from fluxwatch.products.estimate import interval_90
from fluxwatch.products.ozone import OzonePeriod, regime
from fluxwatch.products.report.evaluation import scores_of
from fluxwatch.products.report.maps import Panel, panel, top_of
from fluxwatch.products.report.scales import Scale, Tick
from fluxwatch.transport.chemistry.pathways import PATHWAYS, SPANS

_MIXED = 1 / 3  # of the index; beyond it, one cut does twice as much as the other
_REGIMES = [Tick(10, "VOC"), Tick(50, "both"), Tick(90, "NOx")]


def ozone_facts(period: OzonePeriod) -> dict[str, Any]:
    """Gather them, as means over the focus."""
    peaks = {name: period.mean(f"mda8_{name}") for name in SCENARIOS}
    index, points = regime(*(peaks[name] for name in SCENARIOS[:3])), period.points
    runs = "posterior", "prior"
    rates = {run: period.mean(f"afternoon_pathways_{run}") for run in runs}
    made = {run: period.mean(f"afternoon_change_{run}") for run in runs}
    is_withheld = points["fate"] == Fate.WITHHELD
    sites = {"Withheld sites": points[is_withheld], "Sites whose NO2 is used": points[~is_withheld]}

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=period.area))

    return {
        "cut": CUT,
        "mda8": {name: mean(peak) for name, peak in peaks.items()},
        "highest": float(peaks["posterior"][period.area > 0].max()),
        "limited": {"nox": mean(1.0 * (index > _MIXED)), "voc": mean(1.0 * (index < -_MIXED))},
        "panels": [*peak_panels(peaks["posterior"], peaks["prior"]), _regime_panel(index)],
        "pathways": pathway_rows(rates, made, period.area),
        "sites": [{"name": name} | scores_of(one) for name, one in sites.items() if len(one)],
        "land": land_rows(period.land),
    }


def peak_panels(posterior: Floats, prior: Floats, other: str = "the inventory") -> list[Panel]:
    """Draw the MDA8, and how it differs from another run's."""
    scale, change = (
        Scale.around(float(posterior.min()) - 1, float(posterior.max()) + 1),
        top_of(abs(posterior - prior)),
    )
    return [
        panel("The highest eight-hour mean (MDA8)", "ppb", posterior, scale, "YlOrRd"),
        panel(
            f"Minus that with {other}", "ppb", posterior - prior, Scale(-change, change), "RdBu_r"
        ),
    ]


def _regime_panel(index: Floats) -> Panel:
    title, unit = "What limits ozone", "the emission whose cut lowers it more"
    drawn = panel(title, unit, np.nan_to_num(index), Scale(-1, 1), "PuOr_r", np.isnan(index))
    return replace(drawn, ticks=_REGIMES)


def pathway_rows(
    rates: dict[str, Floats], made: dict[str, Floats], area: Floats
) -> list[tuple[str, list[float]]]:
    """Turn each run's afternoon ``[pathway, y, x]``, and its real change, into ppb an hour."""
    weights = area / (area.sum() * np.ptp(SPANS["afternoon"]))
    columns = [
        np.einsum("pyx,yx->p", np.stack([*one, one.sum(axis=0), made[run]]), weights)
        for run, one in rates.items()
    ]
    titles = [*(title for title, _ in PATHWAYS.values()), "Their sum", "The change in the run"]
    return list(zip(titles, np.transpose(columns).tolist(), strict=True))


def land_rows(land: pd.DataFrame) -> list[dict[str, Any]]:
    """Reduce ``isoprene_by_land`` to the classes that have a thousandth or more, largest first."""
    rows = []
    for name, (prior, *members) in zip(land.index, land.to_numpy(), strict=True):
        if prior > 1e-3 * land[0].sum():
            lower, upper = interval_90(np.array(members))
            bounds = {"posterior_lower": lower, "posterior_upper": upper}
            rows.append({"name": name, "prior": prior, "posterior": np.mean(members), **bounds})
    return sorted(rows, key=lambda row: -row["prior"])
