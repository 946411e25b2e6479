"""The borders that come with Fluxwatch: Natural Earth's, drawn as they are controlled."""

import difflib
import json
import lzma
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import shapely

from fluxwatch.errors import SettingsError

_ALIASES = {"uk": "gbr", "uae": "are", "drc": "cod", "türkiye": "tur", "xkx": "kos"}


class Country(NamedTuple):
    """One country or dependency."""

    key: str
    codes: list[str]  # ISO's three letters first, where it has them
    names: list[str]  # the one to show first
    outline: shapely.Geometry

    def provinces(self) -> dict[str, shapely.Geometry]:
        """Return its first-level divisions as of about 2017, or larger ones where they are many."""
        found = _load("provinces").get(self.key, {})
        return {name: shapely.from_wkt(text) for name, text in found.items()}


@cache
def countries() -> list[Country]:
    """Return them all."""
    return [
        Country(key, one["codes"], one["names"], shapely.from_wkt(one["outline"]))
        for key, one in _load("countries").items()
    ]


def find_country(asked: str) -> Country:
    """Look a country up by code or by name, in any letter case."""
    known = {word.casefold(): one for one in countries() for word in (*one.codes, *one.names)}
    known |= {alias: known[code] for alias, code in _ALIASES.items()}
    if found := known.get(wanted := asked.strip().casefold()):
        return found
    within = [word for word in known if len(wanted) > 2 and wanted in word]
    close = [known[word] for word in (*within, *difflib.get_close_matches(wanted, known, 6, 0.3))]
    shown = list(dict.fromkeys(f"{one.codes[0]} ({one.names[0]})" for one in close))[:3]
    advice = f"Did you mean {' or '.join(shown)}?" if shown else "Give its ISO code, such as KAZ."
    raise SettingsError(f"There is no country {asked!r}. {advice}")


@cache
def _load(name: str) -> dict[str, Any]:
    packed = (files("fluxwatch.adapters") / f"data/{name}.json.xz").read_bytes()
    return dict(json.loads(lzma.decompress(packed)))
