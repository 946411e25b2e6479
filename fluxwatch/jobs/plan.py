"""Choosing a grid and a filter that suit a place and this machine."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from math import ceil, cos, floor, hypot, radians, sqrt

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components
from shapely import affinity

from fluxwatch.config import DomainSettings, FilterSettings
from fluxwatch.config.size import machine_memory, memory_needed
from fluxwatch.errors import SettingsError

BUFFER_KM = 250  # so that sources beyond the border, and the inflow's errors, are not blamed on it
CELL_DEGREES = 0.25, 0.5, 0.75, 1.0  # the finest is the weather's own
_KM_PER_DEGREE = 111.2
_FURTHEST_LATITUDE, _WIDEST = 84.0, 200.0  # degrees
_CELLS_PER_CORE, _MOST_CELLS = 12_000, 50_000  # about half a minute a day, and a moderate disk
_WORK = {"nox": 2}  # the chemistry is over ten times a gas's work, and is given more time
_NARROW_KM = 14  # narrower cells, near a pole, shorten every time step
_KM_PER_DAY = 430  # that air travels near the ground, at 5 m/s
_LONGEST_LAG = 7  # days; by then the air is beyond the reach of the localisation
_NEAR_DEGREES = 7.0  # joins Malaysia's halves, but not Alaska or the Canary Islands


@dataclass(frozen=True)
class Plan:
    """The settings that follow from a place."""

    domain: DomainSettings
    filter: FilterSettings
    cell_km: float


def in_one_piece(polygon: shapely.Geometry) -> shapely.Geometry:
    """Shift parts by whole turns, so that the widest gap in longitude lies outside them."""
    parts = shapely.get_parts(polygon)
    wests = shapely.bounds(parts)[:, 0]
    spans = wests[:, None] + (shapely.bounds(parts)[:, 2] - wests)[:, None]
    turns = -360 * np.floor((wests[:, None] - wests) / 360)  # [part, which part is the westernmost]
    first = ((spans + turns).max(axis=0) - wests).argmin()
    shifts = turns[:, first] - 360 * floor((wests[first] + 180) / 360)
    return shapely.union_all(list(map(affinity.translate, parts, shifts, strict=True)))


def main_part(polygon: shapely.Geometry) -> shapely.Geometry:
    """Return the largest part, and all that a chain of near ones links to it."""
    parts = shapely.get_parts(in_one_piece(polygon))
    hulls = shapely.convex_hull(parts)
    _, cluster = connected_components(shapely.dwithin(hulls[:, None], hulls, _NEAR_DEGREES))
    return in_one_piece(
        shapely.multipolygons(parts[cluster == cluster[shapely.area(parts).argmax()]])
    )


def plan_for(place: shapely.Geometry, gases: Collection[str]) -> Plan:
    """Take the finest cells that this machine runs with ease."""
    west, south, east, north = in_one_piece(place).bounds
    if east - west > _WIDEST or max(-south, north) > _FURTHEST_LATITUDE:
        raise SettingsError(
            f"The place spans {east - west:.0f} degrees of longitude, from latitude {south:.0f} to "
            f"{north:.0f}. A domain can span {_WIDEST:.0f}, within {_FURTHEST_LATITUDE:.0f} of the "
            "equator. Choose a part of it."
        )
    km_per_degree_east = _KM_PER_DEGREE * cos(radians((south + north) / 2))
    margins = BUFFER_KM / km_per_degree_east, BUFFER_KM / _KM_PER_DEGREE
    most_cells = min(_CELLS_PER_CORE * len(os.sched_getaffinity(0)), _MOST_CELLS)
    for step in CELL_DEGREES:
        left, right = _widened(west, east, margins[0], step)
        bottom, top = np.clip(
            _widened(south, north, margins[1], step), -_FURTHEST_LATITUDE, _FURTHEST_LATITUDE
        )
        # Across the dateline, east is given as the smaller number.
        box = (left + 180) % 360 - 180, bottom, 180 - (180 - right) % 360, top
        if right - left > 180:
            box = box[0], bottom, box[0] + right - left, top
        domain = DomainSettings(bbox=box, cell_degrees=step)
        width, height = (right - left) * km_per_degree_east, (top - bottom) * _KM_PER_DEGREE
        cell_km = step * sqrt(km_per_degree_east * _KM_PER_DEGREE)
        ensemble = FilterSettings(
            lag_days=min(max(ceil(hypot(width, height) / _KM_PER_DAY), 3), _LONGEST_LAG),
            half_width_km=round(max(min(0.3 * sqrt(width * height), 280), 5 * cell_km), -1),
        )
        needed, cells = memory_needed(domain, ensemble, gases), domain.cells[0] * domain.cells[1]
        narrowest = step * _KM_PER_DEGREE * cos(radians(max(-bottom, top)))
        is_quick = (
            sum(_WORK.get(gas, 1) for gas in gases) * cells * max(1, _NARROW_KM / narrowest)
            <= most_cells
        )
        if needed <= machine_memory() / 2 and (is_quick or step == CELL_DEGREES[-1]):
            return Plan(domain, ensemble, cell_km)
    raise SettingsError(
        f"Even {cells:,} cells of {step:g} degree need about {needed / 1e9:.1f} GB of memory, over "
        f"half of this machine's {machine_memory() / 1e9:.1f}. Choose a smaller place."
    )


def _widened(low: float, high: float, margin: float, step: float) -> tuple[float, float]:
    return step * floor((low - margin) / step), step * ceil((high + margin) / step)
