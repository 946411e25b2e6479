"""Named polygons from a GeoJSON file."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import mapping, shape

from fluxwatch.errors import InputError

MAX_BYTES, MAX_VERTICES, MAX_REGIONS = 200_000_000, 5_000_000, 1_000
_MALFORMED = ValueError, LookupError, TypeError, AttributeError, RecursionError, ShapelyError
# In the exports of GADM, geoBoundaries, the UN and Natural Earth, the smallest unit first.
_NAME_KEYS = (
    *("name", "name_3", "name_2", "name_1", "shapename", "adm3_en", "adm2_en", "adm1_en"),
    *("adm0_en", "admin", "country"),
)


def read_regions(path: Path) -> dict[str, shapely.Geometry]:
    """Read each feature under its name; features of one name are one region."""
    try:
        _require_within(path, path.stat().st_size, MAX_BYTES, "bytes")
        document = json.loads(path.read_bytes())
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        shapes = (shape(one.get("geometry", one) or shapely.Polygon()) for one in features)
        parts = list(zip(_names(features), shapes, strict=True))
    except OSError as error:
        raise InputError(path, str(error.strerror), "Check its path and permissions") from error
    except _MALFORMED as error:
        cause = f"it is not GeoJSON with a geometry in every feature ({error})"
        raise InputError(path, cause, "Export the regions as GeoJSON") from error

    vertices = sum(shapely.get_num_coordinates(polygon) for _, polygon in parts)
    _require_within(path, vertices, MAX_VERTICES, "vertices")
    _require_within(path, len(dict(parts)), MAX_REGIONS, "regions")
    regions: defaultdict[str, list[shapely.Geometry]] = defaultdict(list)
    for name, drawn in parts:
        west, south, east, north = drawn.bounds
        if max(-south, north) > 90 or max(-west, east) > 360:
            cause = f"{name!r} reaches from {west:g}, {south:g} to {east:g}, {north:g}"
            raise InputError(path, cause, "Export it in degrees (WGS 84), longitude first")
        polygon = _unwrapped(shapely.force_2d(drawn))
        if not polygon.is_valid or polygon.area == 0:
            fault = "it has no area" if polygon.is_valid else shapely.is_valid_reason(polygon)
            raise InputError(path, f"{name!r} is no valid polygon: {fault}", "Repair it in a GIS")
        regions[name].append(polygon)
    return {name: shapely.union_all(polygons) for name, polygons in regions.items()}


def write_regions(path: Path, regions: Mapping[str, shapely.Geometry]) -> None:
    """Write one feature a line, which ``read_regions`` reads back."""
    features = (
        {"type": "Feature", "properties": {"name": name}, "geometry": mapping(polygon)}
        for name, polygon in regions.items()
    )
    lines = ",\n".join(json.dumps(feature, ensure_ascii=False) for feature in features)
    path.write_text(f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n', "utf-8")


def _require_within(path: Path, count: int, limit: int, what: str) -> None:
    if count > limit:
        cause = f"it has {count:,} {what}, and the limit is {limit:,}"
        raise InputError(path, cause, "Simplify or merge its polygons in a GIS")


def _unwrapped(polygon: shapely.Geometry) -> shapely.Geometry:
    """Let a side from 179 to -179 degrees cross the dateline, and not go round the Earth."""
    points, ring = shapely.get_coordinates(
        shapely.get_rings(shapely.get_parts(polygon)), return_index=True
    )
    steps = np.abs(np.diff(points[:, 0]))[np.diff(ring) == 0]
    if not ((steps > 180) & (steps < 360)).any():
        return polygon
    return shapely.transform(polygon, lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]]))


def _names(features: list[dict[str, Any]]) -> list[str]:
    """Name the features by one property: a usual one, or else the text that varies most.

    Those that share a ``name`` are one region. Under any other property they are numbered, for two
    counties may well be called the same.
    """
    rows = [
        {
            key.lower(): value
            for key, value in (feature.get("properties") or {}).items()
            if value != ""
        }
        for feature in features
    ]
    texts = dict.fromkeys(
        key for row in rows for key, value in row.items() if isinstance(value, str)
    )
    by_variety = sorted(texts, key=lambda key: -len({str(row.get(key)) for row in rows}))
    key = next((one for one in (*_NAME_KEYS, *by_variety) if one in texts), "id")
    names, seen = [], Counter[str]()
    for number, (row, feature) in enumerate(zip(rows, features, strict=True), 1):
        given = row.get(key, feature.get("id"))
        seen[name := f"region {number}" if given is None else str(given)] += 1
        names.append(name if key == "name" or seen[name] == 1 else f"{name} ({seen[name]})")
    return names
