"""Writing working settings for a country, a box or the user's polygons."""

import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from fluxwatch.adapters.borders import countries, find_country
from fluxwatch.adapters.geojson import read_regions, write_regions
from fluxwatch.config import load_settings
from fluxwatch.config.science import require_box
from fluxwatch.config.size import memory_needed
from fluxwatch.core.regions import in_every_turn
from fluxwatch.errors import InputError, SettingsError
from fluxwatch.jobs.init_text import settings_text
from fluxwatch.jobs.plan import main_part, plan_for
from fluxwatch.products.totals import DOMAIN
from fluxwatch.state.disk import Disk

FIRST_DAY = date(2021, 1, 2)  # that the public archive of GFS can drive
_CELLS_IN_A_PROVINCE = 9  # on average; smaller ones would only repeat one another

_BORDERS = (
    "Its outline is Natural Earth's, which follows control on the ground and not the law; "
    "replace regions.geojson to use your own."
)

_NO_CO2_SOURCE = (
    "No source observes CO2 without an account. Until you name stations or OCO-2 files in the "
    "settings, its estimate repeats the inventory."
)


@dataclass(frozen=True)
class Place:
    """What is to be watched."""

    name: str
    outline: shapely.Geometry
    parts: dict[str, shapely.Geometry] = field(default_factory=dict)  # always given totals
    provinces: dict[str, shapely.Geometry] = field(
        default_factory=dict
    )  # if the grid resolves them
    notes: list[str] = field(default_factory=list)


def country_place(asked: str) -> Place:
    """Take a country without its distant territories, which would each need a domain."""
    country = find_country(asked)
    outline, name, notes = main_part(country.outline), country.names[0], [_BORDERS]
    if (left_out := 1 - outline.area / country.outline.area) > 1e-9:
        notes.append(f"Distant territories of {name} are left out ({left_out:.1%} of its area).")
        name += " (main part)" * (left_out > 0.005)
    inside = {
        province: shapely.union_all(
            [outline.intersection(one) for one in in_every_turn(polygon)]
        ).buffer(0)
        for province, polygon in country.provinces().items()
    }
    provinces = {
        key: shapely.set_precision(one, 1e-3) for key, one in inside.items() if key != name
    }
    return Place(
        name, outline, provinces={k: v for k, v in provinces.items() if v.area}, notes=notes
    )


def box_place(text: str) -> Place:
    """Take a box, and name the countries in it, which shows swapped coordinates at once."""
    try:
        west, south, east, north = map(float, re.split(r"[,\s]+", text.strip()))
    except ValueError:
        raise SettingsError(f"--bbox {text!r} is not four numbers, such as 60,40,72,50.") from None
    try:
        if not (np.all(np.abs([south, north]) <= 90) and np.all(np.abs([west, east]) <= 360)):
            raise ValueError("it is not in degrees, as west, south, east, north")
        require_box(west, south, east, north)
    except ValueError as error:
        raise SettingsError(f"--bbox {text}: {error}.") from None
    outline = shapely.box(west, south, west + (east - west) % 360, north)
    return Place("the chosen box", outline, notes=[_lands_in(outline)])


def file_place(path: Path) -> Place:
    """Take the user's polygons; several are also summed as one."""
    if not (regions := read_regions(path)) or DOMAIN in regions:
        cause = (
            f"the name {DOMAIN!r} is taken by the whole grid" if regions else "it has no polygon"
        )
        raise InputError(path, cause, "Correct it in a GIS")
    outline = shapely.union_all(list(regions.values()))
    if len(regions) == 1:
        return Place(next(iter(regions)), outline, notes=[_lands_in(outline)])
    name = "all regions"
    while name in regions:
        name += " together"
    return Place(name, outline, regions, notes=[_lands_in(outline)])


def _lands_in(outline: shapely.Geometry) -> str:
    turns = in_every_turn(outline)
    names = [one.names[0] for one in countries() if shapely.intersects(turns, one.outline).any()]
    return f"It touches {', '.join(sorted(names))}." if names else "It touches no land; check it."


def initialise(
    folder: Path, place: Place, gases: list[str], start: date, end: date | None
) -> dict[str, Any]:
    """Write ``config.toml`` and ``regions.geojson``, and say what was chosen."""
    config, polygons = folder / "config.toml", folder / "regions.geojson"
    if taken := next((path for path in (config, polygons) if path.exists()), None):
        raise SettingsError(f"{taken} is already there. Name a new folder.")
    if start < FIRST_DAY:
        raise SettingsError(
            f"The weather that needs no account begins on {FIRST_DAY}. Start then or later; for "
            "earlier days, then edit start and replace [sources.gfs] with [sources.era5]."
        )
    if end and end < start:
        raise SettingsError(f"--end ({end}) is before the start ({start}). Give --start too.")
    plan = plan_for(place.outline, gases)
    least = _CELLS_IN_A_PROVINCE * plan.domain.cell_degrees**2 * len(place.provinces)
    regions = {place.name: place.outline} | place.parts
    regions |= place.provinces if place.outline.area >= least else {}
    with Disk(folder).writing():
        folder.mkdir(parents=True, exist_ok=True)
        write_regions(polygons, regions)
        config.write_text(
            settings_text(folder, place.name, gases, plan, start, end), encoding="utf-8"
        )
    settings = load_settings(config)
    return {
        "config": config,
        "focus": place.name,
        "regions": list(regions),
        "bbox": settings.domain.bbox,
        "cell_degrees": settings.domain.cell_degrees,
        "cells": settings.domain.cells,
        "memory_bytes": memory_needed(settings.domain, settings.filter, gases),
        "start": start,
        "species": gases,
        "notes": place.notes,
        "warnings": [_NO_CO2_SOURCE] * ("co2" in gases),
    }
