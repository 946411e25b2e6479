"""Named polygons from a GeoJSON file."""

import json
from pathlib import Path

import shapely
from shapely.errors import ShapelyError
from shapely.geometry import shape

from fluxwatch.errors import InputError

_NAME_KEYS = "name", "admin", "name_1", "shapename", "id"


def read_regions(path: Path) -> dict[str, shapely.Geometry]:
    """Read each feature under its name; features of one name are one region."""
    try:
        document = json.loads(path.read_bytes())
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        parts = [(_name(one, n), shape(one.get("geometry", one))) for n, one in enumerate(features)]
    except OSError as error:
        raise InputError(path, str(error.strerror), "Check domain.regions") from error
    except (ValueError, LookupError, TypeError, AttributeError, ShapelyError) as error:
        cause = f"it is not GeoJSON with a geometry in every feature ({error})"
        raise InputError(path, cause, "Export the regions as GeoJSON") from error

    regions: dict[str, shapely.Geometry] = {}
    for name, polygon in parts:
        if not polygon.is_valid or polygon.area == 0:
            fault = "it has no area" if polygon.is_valid else shapely.is_valid_reason(polygon)
            raise InputError(path, f"{name!r} is no valid polygon: {fault}", "Repair it in a GIS")
        if max(map(abs, polygon.bounds[1::2])) > 90:
            raise InputError(path, f"{name!r} is not in degrees", "Export it in WGS 84")
        regions[name] = shapely.union(regions[name], polygon) if name in regions else polygon
    return regions


def _name(feature: dict[str, dict[str, object]], index: int) -> str:
    properties = {key.lower(): value for key, value in (feature.get("properties") or {}).items()}
    names = (properties[key] for key in _NAME_KEYS if properties.get(key) is not None)
    return str(next(names, feature.get("id", f"region {index + 1}")))
