"""``manifest.json``: a STAC item that lists a product's files and all that went into them."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from fluxwatch import __version__
from fluxwatch.core.grid import Grid, wrap_longitude
from fluxwatch.products.cf import FORMAT_VERSION, Frame
from fluxwatch.products.published import COLLECTION, MANIFEST, STAC_VERSION, multihash

_MEDIA_TYPES = {
    ".html": "text/html",
    ".nc": "application/netcdf",
    ".csv": "text/csv",
    ".png": "image/png",
}


def write_manifest(
    folder: Path, frame: Frame, collection: str, day: date, version: int, facts: dict[str, Any]
) -> None:
    """Describe the files in ``folder``; ``facts`` become ``fluxwatch:`` properties."""
    start, end = (
        str(np.datetime_as_string(t, "s", "UTC")) for t in (frame.day.start, frame.day.end)
    )
    facts = {
        "format_version": FORMAT_VERSION,
        "code_version": __version__,
        "version": version,
        "synthetic": frame.synthetic,
        **facts,
    }
    item = {
        "type": "Feature",
        "stac_version": STAC_VERSION,
        "stac_extensions": ["https://stac-extensions.github.io/file/v2.1.0/schema.json"],
        "id": f"{day}-v{version}",
        **_footprint(frame.grid),
        "properties": {
            "datetime": start,
            "start_datetime": start,
            "end_datetime": end,
            **{f"fluxwatch:{name}": value for name, value in facts.items()},
        },
        "collection": collection,
        "links": [
            {"rel": relation, "href": f"../../{COLLECTION}", "type": "application/json"}
            for relation in ("root", "parent", "collection")
        ],
        "assets": {
            path.name: {
                "href": f"./{path.name}",
                "type": _MEDIA_TYPES[path.suffix],
                "roles": ["overview" if path.suffix in (".html", ".png") else "data"],
                "file:size": path.stat().st_size,
                "file:checksum": multihash(path),
            }
            for path in sorted(folder.iterdir())
        },
    }
    (folder / MANIFEST).write_text(json.dumps(item, indent=1, allow_nan=False) + "\n")


def _footprint(grid: Grid) -> dict[str, Any]:
    """Outline the grid's bounding box, cut at the dateline as GeoJSON asks."""
    lon, lat = grid.nodes
    west, south, north = float(wrap_longitude(lon.min())), float(lat.min()), float(lat.max())
    east = west + float(np.ptp(lon))
    outline = shapely.box(west, south, min(east, 180), north)
    if east > 180:
        east -= 360
        outline = shapely.MultiPolygon([outline, shapely.box(-180, south, east, north)])
    return {"bbox": [west, south, east, north], "geometry": outline.__geo_interface__}
