"""Named polygons from a GeoJSON file."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import mapping, shape

from fluxwatch.errors import InputError

MAX_BYTES, MAX_VERTICES, MAX_REGIONS = 200_000_000, 5_000_000, 1_000
_MALFORMED = ValueError, LookupError, TypeError, AttributeError, RecursionError, ShapelyError
_NAME_KEYS = "name", "admin", "name_2", "name_1", "shapename", "id"


def read_regions(path: Path) -> dict[str, shapely.Geometry]:
    """Read each feature under its name; features of one name are one region."""
    try:
        _require_within(path, path.stat().st_size, MAX_BYTES, "bytes")
        document = json.loads(path.read_bytes())
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        parts = [(_name(one, n), shape(one.get("geometry", one))) for n, one in enumerate(features)]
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


def _name(feature: dict[str, dict[str, object]], index: int) -> str:
    properties = {key.lower(): value for key, value in (feature.get("properties") or {}).items()}
    names = (properties[key] for key in _NAME_KEYS if properties.get(key) is not None)
    return str(next(names, feature.get("id", f"region {index + 1}")))
