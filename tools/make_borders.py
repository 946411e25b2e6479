"""Make the borders that Fluxwatch ships, from Natural Earth's shapefiles (public domain).

Usage: python tools/make_borders.py FOLDER, with pyshp installed. The folder holds
ne_50m_admin_0_countries and ne_10m_admin_1_states_provinces_lakes.
"""

import json
import lzma
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import shapefile
import shapely
from shapely.geometry import shape

TARGET = Path(__file__).parents[1] / "fluxwatch/adapters/data"
MOST_PROVINCES = 60  # beyond this, they are joined into the larger regions that Natural Earth names
MISSPELT = {"Ðông B?c": "Đông Bắc"}
TOLERANCE = 0.05  # degrees, a fifth of the finest cell that `init` chooses


def text_of(polygon: shapely.Geometry) -> str:
    """Write a polygon to about a kilometre."""
    return str(shapely.to_wkt(shapely.set_precision(polygon, 0.01), 2)).replace(", ", ",")


def countries(folder: Path) -> dict[str, Any]:
    """Key on Natural Earth's own code, since some countries have no ISO code in it."""
    found = {}
    for item in shapefile.Reader(folder / "ne_50m_admin_0_countries").iterShapeRecords():
        row = item.record
        codes = [row["ISO_A3"], row["ADM0_A3"]]
        codes += [row["ISO_A2_EH"]] * (row["ISO_A3_EH"] in codes)
        found[row["ADM0_A3"]] = {
            "codes": list(dict.fromkeys(code for code in codes if code != "-99")),
            "names": list(dict.fromkeys([row["NAME_LONG"], row["ADMIN"], row["NAME_EN"]])),
            "outline": text_of(shape(item.shape)),
        }
    return found


def provinces(folder: Path) -> dict[str, dict[str, str]]:
    """Simplify each country's provinces together, so that neighbours keep their common border."""
    items = defaultdict(list)
    reader = shapefile.Reader(folder / "ne_10m_admin_1_states_provinces_lakes")
    for item in reader.iterShapeRecords():
        items[item.record["adm0_a3"]].append(item)
    found = {}
    for code, own in items.items():
        key, parts = "region" if len(own) > MOST_PROVINCES else "name", defaultdict(list)
        for item in own:
            if name := item.record[key] or item.record["name"]:
                name = MISSPELT.get(name, name)
                parts[name].append(shapely.make_valid(shape(item.shape)))
        if 1 < len(parts) <= 1.5 * MOST_PROVINCES:
            names = sorted(parts)
            joined = [shapely.union_all(parts[name]).buffer(0) for name in names]
            simple = shapely.make_valid(shapely.coverage_simplify(joined, TOLERANCE))
            found[code] = {n: text_of(one.buffer(0)) for n, one in zip(names, simple, strict=True)}
    return found


if __name__ == "__main__":
    for make in (countries, provinces):
        text = json.dumps(make(Path(sys.argv[1])), ensure_ascii=False, sort_keys=True)
        (TARGET / f"{make.__name__}.json.xz").write_bytes(lzma.compress(text.encode(), preset=9))
