"""Reading and listing published products. It needs nothing scientific, so delivery is light."""

import json
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from fluxwatch.products.folders import sha256

MANIFEST, COLLECTION, LATEST = "manifest.json", "collection.json", "latest"
STAC_VERSION = "1.1.0"


def multihash(path: Path) -> str:
    """Return a file's SHA-256 as STAC writes it."""
    return f"1220{sha256(path)}"


def read_item(folder: Path) -> dict[str, Any]:
    """Return a product's manifest."""
    return dict(json.loads((folder / MANIFEST).read_bytes()))


def read_facts(folder: Path) -> dict[str, Any]:
    """Return the manifest's properties, without their prefix."""
    properties = read_item(folder)["properties"]
    return {name.removeprefix("fluxwatch:"): value for name, value in properties.items()}


def facts_if_readable(folder: Path) -> dict[str, Any]:
    """Return the same, or nothing if someone has removed or damaged the manifest."""
    try:
        return read_facts(folder)
    except OSError, ValueError, KeyError, TypeError:
        return {}


def newest_versions(root: Path) -> dict[date, Path]:
    """Return each day's highest version in a folder of products, oldest day first."""
    pattern = re.compile(r"(\d{4}-\d\d-\d\d)/v(\d+)")
    matches = (pattern.fullmatch(f"{path.parent.name}/{path.name}") for path in root.glob("*/v*"))
    found = sorted((match[1], int(match[2]), match[0]) for match in matches if match)
    return {date.fromisoformat(day): root / name for day, _, name in found}


def checked_files(folder: Path) -> list[Path] | None:
    """Return a product's files with the manifest last, or None if any is missing or changed."""
    try:
        assets = read_item(folder)["assets"]
        if any(multihash(folder / name) != one["file:checksum"] for name, one in assets.items()):
            return None
    except FileNotFoundError, ValueError, KeyError:
        return None
    return [folder / name for name in (*assets, MANIFEST)]


def collection_text(names: Sequence[str], newest: dict[str, Any]) -> str:
    """Return a STAC collection of the products in the folders ``names``, oldest first.

    ``newest`` is the manifest of one of them, which gives the name and the place.
    """
    label = "SYNTHETIC. " if newest["properties"]["fluxwatch:synthetic"] else ""
    items = [
        {"rel": "item", "href": f"./{name}/{MANIFEST}", "type": "application/geo+json"}
        for name in names
    ]
    collection = {
        "type": "Collection",
        "stac_version": STAC_VERSION,
        "id": newest["collection"],
        "description": f"{label}Daily emission estimates: the newest version of each day.",
        "license": "other",
        "extent": {
            "spatial": {"bbox": [newest["bbox"]]},
            "temporal": {"interval": [[f"{Path(names[0]).parent}T00:00:00Z", None]]},
        },
        "links": [{"rel": "root", "href": f"./{COLLECTION}", "type": "application/json"}, *items],
    }
    return json.dumps(collection, indent=1) + "\n"
