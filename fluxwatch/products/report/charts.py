"""The report's charts, as SVG in a square of 100 that the page stretches to any width."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby

import pandas as pd

from fluxwatch.core.arrays import Floats
from fluxwatch.products.record import DayTotal
from fluxwatch.products.report.scales import Scale, Tick

_MOST_DOTS = 1500


@dataclass(frozen=True)
class Chart:
    """Two axes, and SVG path data by name."""

    across: list[Tick]
    up: list[Tick]
    paths: dict[str, str]


def time_series(series: Sequence[DayTotal], factor: float) -> Chart:
    """Draw each day as a step, with its values times ``factor``. A missing day is a gap."""
    first, days = series[0].day, (series[-1].day - series[0].day).days + 1
    highest = max(max(one.upper, one.prior) for one in series)
    scale = Scale.around(factor * min(0, *(one.lower for one in series)), factor * highest)

    def steps(run: Sequence[DayTotal], name: str) -> list[str]:
        places = (((one.day - first).days, scale.share(factor * getattr(one, name))) for one in run)
        return [_point((day + end) / days, up) for day, up in places for end in (0, 1)]

    paths = {"band": "", "prior": "", "posterior": ""}
    for _, numbered in groupby(enumerate(series), lambda pair: pair[1].day - timedelta(pair[0])):
        run = [one for _, one in numbered]
        paths["band"] += f"M{' '.join(steps(run, 'upper') + steps(run, 'lower')[::-1])}Z"
        for name in ("prior", "posterior"):
            paths[name] += f"M{' '.join(steps(run, name))}"
    style = "%-d %b" if days < 300 else "%b %Y"
    ticks = [
        Tick(round(100 * (day + 0.5) / days, 2), f"{first + timedelta(day):{style}}")
        for day in sorted({int(days * at) for at in (0.08, 0.36, 0.64, 0.92)})
    ]
    return Chart(ticks, scale.ticks(), paths)


def scatter(samples: pd.DataFrame) -> Chart:
    """Set the model against the observed values; of many, an even selection."""
    shown = samples[:: -(-len(samples) // _MOST_DOTS)]
    observed, model = (shown[name].to_numpy(float) for name in ("observed", "posterior"))
    scale = Scale.around(min(observed.min(), model.min()) - 1, max(observed.max(), model.max()) + 1)
    dots = "".join(
        f"M{point}h0"
        for point in map(_point, scale.share(observed), scale.share(model), strict=True)
    )
    return Chart(scale.ticks(), scale.ticks(), {"prior": "M0,100 100,0", "dots": dots})


def profile(means: pd.DataFrame) -> Chart:
    """Draw ``observed`` and ``posterior``, indexed by the bottom of each layer of 1 km."""
    across = Scale.around(means.to_numpy().min() - 1, means.to_numpy().max() + 1)
    up = Scale.around(0, means.index.max() + 1)
    heights = up.share(means.index.to_numpy() + 0.5)
    observed, model = (
        list(map(_point, across.share(means[name].to_numpy(float)), heights, strict=True))
        for name in ("observed", "posterior")
    )
    paths = {
        "posterior": f"M{' '.join(model)}",
        "dots": "".join(f"M{point}h0" for point in model),
        "measured": "".join(f"M{point}h0" for point in observed),
    }
    return Chart(across.ticks(), up.ticks(), paths)


def _point(across: Floats | float, up: Floats | float) -> str:
    return f"{100 * across:.2f},{100 * (1 - up):.2f}"
