"""The report's maps: a small picture of the cells, under borders that are drawn as lines."""

import base64
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import shapely
from matplotlib import colormaps
from PIL import Image

from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.grid import Grid, wrap_longitude
from fluxwatch.core.regions import near
from fluxwatch.core.units import YEAR
from fluxwatch.products.period import Period
from fluxwatch.products.report.scales import Scale, Tick
from fluxwatch.products.totals import CONSTRAINED

WIDTH = 1000  # of a map, in the units of its lines
TONNES_PER_KM2_YEAR = 1e3 * YEAR  # from kg m-2 s-1
_FLUX_UNIT = "tonnes a year per km\N{SUPERSCRIPT TWO}"
_GREY, _SHOWING = 0.8, 0.35  # the veil's brightness, and the share of colour that shows through


def degrees(value: float, negative: str, positive: str) -> str:
    """Write a longitude or a latitude."""
    return f"{abs(value):g}°{'' if abs(value) in (0, 180) else negative if value < 0 else positive}"


def _height(grid: Grid) -> int:
    (rows, columns), (along_y, along_x) = grid.shape, grid.spacing
    return round(WIDTH * rows * along_y / (columns * along_x))


def place(grid: Grid, lon: Floats, lat: Floats) -> Floats:
    """Return points as ``[point, 2]`` on a map, from its top left corner."""
    x, y = grid.project(lon, lat)
    across, up = (
        (at - edges[0]) / np.ptp(edges) for at, edges in ((x, grid.x_edges), (y, grid.y_edges))
    )
    return np.column_stack([WIDTH * across, _height(grid) * (1 - up)])


@dataclass(frozen=True)
class Backdrop:
    """What all maps of a domain share. Lines are SVG path data."""

    height: int
    borders: str
    regions: str
    focus: str
    longitudes: list[Tick]
    latitudes: list[Tick]

    @classmethod
    def of(
        cls,
        grid: Grid,
        borders: Iterable[shapely.Geometry],
        regions: Mapping[str, shapely.Geometry],
        focus: str,
    ) -> Backdrop:
        """Project the outlines of some polygons, and label the lower and the left edge."""
        lon, lat = grid.nodes
        return cls(
            _height(grid),
            _lines(grid, borders),
            _lines(grid, (polygon for name, polygon in regions.items() if name != focus)),
            _lines(grid, (polygon for name, polygon in regions.items() if name == focus)),
            _labels(lon[0], "W", "E"),
            _labels(lat[:, 0], "S", "N"),
        )


def _lines(grid: Grid, polygons: Iterable[shapely.Geometry]) -> str:
    paths = []
    for polygon in near(polygons, grid):
        for ring in shapely.get_rings(shapely.get_parts(polygon)):
            points = place(grid, *shapely.get_coordinates(shapely.segmentize(ring, 1)).T)
            corners = shapely.get_coordinates(shapely.linestrings(points).simplify(0.5))
            paths.append("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in corners))
    return "".join(paths)


def _labels(edge: Floats, negative: str, positive: str) -> list[Tick]:
    return [
        Tick(
            round(float(np.interp(mark, edge, np.linspace(0, 100, edge.size))), 2),
            degrees(float(wrap_longitude(np.asarray(mark))), negative, positive),
        )
        for mark in Scale(float(edge.min()), float(edge.max())).marks()
    ]


@dataclass(frozen=True)
class Panel:
    """One map with its legend."""

    title: str
    unit: str
    picture: str  # a PNG in base64
    colours: list[str]  # along the legend
    ticks: list[Tick]


def panels(period: Period) -> dict[str, Panel]:
    """Draw the five maps, in scales that readers who are colour-blind can tell apart."""
    maps, days = period.maps, len(period.versions)
    prior, posterior = maps.prior * TONNES_PER_KM2_YEAR, maps.posterior * TONNES_PER_KM2_YEAR
    unseen, seen = maps.error_reduction < CONSTRAINED, period.measurements / days
    flux, change = (
        Scale(0, top_of(np.maximum(prior, posterior)), 0.5),
        top_of(abs(posterior - prior)),
    )
    return {
        "prior": panel("The inventory", _FLUX_UNIT, prior, flux, "YlOrBr"),
        "posterior": panel("The estimate", _FLUX_UNIT, posterior, flux, "YlOrBr", unseen),
        "difference": panel(
            "Estimate minus inventory",
            _FLUX_UNIT,
            posterior - prior,
            Scale(-change, change),
            "RdBu_r",
            unseen,
        ),
        "reduction": panel(
            "Uncertainty removed by observations",
            "%",
            100 * maps.error_reduction,
            Scale(0, 100),
            "Blues",
        ),
        "coverage": panel(
            "Observations used" if seen.any() or len(period.samples) else "Observations used: none",
            f"satellite pixels in a cell{' a day' * (days > 1)}",
            seen,
            Scale(0, top_of(seen) if seen.any() else 10),
            "Purples",
        ),
    }


def top_of(values: Floats) -> float:
    """Let a few cells run off the scale, or one mine would leave all others blank."""
    return float(f"{max(np.quantile(values, 0.998) or values.max(), 1e-3):.1g}")


def panel(
    title: str, unit: str, values: Floats, scale: Scale, colours: str, grey: Bools | None = None
) -> Panel:
    """Draw one map in some of matplotlib's colours, with a veil over the ``grey`` cells."""
    ramp = colormaps[colours]
    pixels = ramp(scale.share(values))[..., :3]
    if grey is not None:
        pixels[grey] = _GREY + _SHOWING * (pixels[grey] - 1)
    picture = io.BytesIO()
    Image.fromarray(np.rint(255 * pixels[::-1]).astype(np.uint8)).save(picture, "png")
    stops = ["#" + bytes(colour[:3]).hex() for colour in ramp(np.linspace(0, 1, 11), bytes=True)]
    return Panel(title, unit, base64.b64encode(picture.getvalue()).decode(), stops, scale.ticks())
