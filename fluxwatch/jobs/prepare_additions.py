"""What the user adds to the gridded inventory: point sources and rasters."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory.geotiff import read_geotiff
from fluxwatch.adapters.inventory.nox import Basis
from fluxwatch.adapters.inventory.points import read_points
from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import Species
from fluxwatch.errors import InputError
from fluxwatch.jobs.files import matching
from fluxwatch.products.record import Note


@dataclass(frozen=True)
class Additions:
    """Steady sources on the model's grid."""

    fluxes: dict[str, Floats]  # by sector, [y, x], kg m-2 s-1
    paths: list[Path]
    notes: list[Note]


def nox_basis(settings: Settings, key: str = "mass_as") -> Basis:
    """Return what one of NOx's settings says that its masses are of."""
    return Basis(getattr(settings.species.nox, key, None), f"species.nox.{key}")


def prepare_additions(settings: Settings, species: Species, grid: Grid) -> Additions:
    """Put each point in its cell, and regrid each raster."""
    gases, notes = settings.species.gases, []
    gas = gases.pop(species.name)
    of_others = matching(pattern for other in gases.values() for pattern in other.points)
    fluxes: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(grid.shape))
    lists = matching(gas.points, required_by=f"species.{species.name}.points")
    for path in lists:
        points = read_points(path, species, gas.decimal_mark, nox_basis(settings))
        if points.unnamed and path in of_others:
            cause = f"it is named for several gases, and {points.unnamed} rows do not say of which"
            raise InputError(path, cause, "Fill in a column named species")
        inside = grid.contains(points.lon, points.lat)
        for sector in np.unique(points.sector):
            which = inside & (points.sector == sector)
            rates = grid.tally(points.lon[which], points.lat[which], points.rate[which])
            fluxes[str(sector)] += rates / grid.area
        if points.of_other_gases:
            text = f"{points.of_other_gases} rows of {path.name} are of other gases."
            notes.append(Note(code="inventory", text=text))
        if outside := np.count_nonzero(~inside):
            text = f"{outside} of the {inside.size} sources in {path.name} lie outside the domain."
            notes.append(Note(code="inventory", text=text))
    for sector, raster in gas.rasters.items():
        field = read_geotiff(raster.file, raster.unit, species, nox_basis(settings))
        if field.values.min() < 0:
            raise InputError(raster.file, "it has negative values", "Set its nodata value")
        fluxes[sector] += (flux := regrid(field, grid))
        if not flux.any():
            text = f"{raster.file.name} has no source inside the domain."
            notes.append(Note(code="inventory", text=text))
    return Additions(dict(fluxes), [*lists, *(one.file for one in gas.rasters.values())], notes)
