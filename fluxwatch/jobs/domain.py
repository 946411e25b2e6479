"""What stays the same from day to day: the mesh, the regions and the inventory."""

import difflib
from datetime import date
from functools import cached_property

import numpy as np
import shapely

from fluxwatch.adapters.borders import countries
from fluxwatch.adapters.geojson import read_regions
from fluxwatch.config import DomainSettings, Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.regions import near, region_shares
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError, SettingsError
from fluxwatch.jobs.fluxes import Fluxes
from fluxwatch.products.cf import Frame
from fluxwatch.products.regions import Regions
from fluxwatch.products.report.maps import Backdrop
from fluxwatch.products.totals import DOMAIN
from fluxwatch.transport.mesh import Mesh


def make_grid(settings: DomainSettings) -> Grid:
    """Build the grid that the settings describe."""
    if settings.bbox is not None:
        return Grid.from_box(*settings.bbox, settings.cell_degrees)
    assert settings.lambert is not None
    cone, (lon, lat) = settings.lambert, settings.lambert.centre
    projection = lambert_projection(
        cone.parallels, lon if cone.meridian is None else cone.meridian, lat
    )
    return Grid.from_centre(projection, cone.centre, cone.cells, cone.cell_km * 1e3)


class Domain:
    """One configuration's region, read once for any number of days."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.grid = make_grid(settings.domain)
        self.mesh = Mesh(self.grid, settings.domain.layers, settings.domain.top_hpa * 100)
        self.focus = settings.domain.focus or DOMAIN

    def day(self, day: date) -> Window:
        """Return the hours of a day."""
        return Window.of_day(day, self.settings.filter.origin_hour)

    def frame(self, day: date) -> Frame:
        """Return the frame of a day's products."""
        return Frame(self.grid, self.day(day), self.settings.synthetic)

    @cached_property
    def polygons(self) -> dict[str, shapely.Geometry]:
        """The regions as the user drew them."""
        path = self.settings.domain.regions
        return {} if path is None else read_regions(path)

    @cached_property
    def backdrop(self) -> Backdrop:
        """The borders on the reports' maps."""
        path = self.settings.domain.borders
        borders = read_regions(path).values() if path else (one.outline for one in countries())
        return Backdrop.of(self.grid, borders, self.polygons, self.focus)

    @cached_property
    def regions(self) -> Regions:
        """The whole grid and each region that reaches into it."""
        path, polygons = self.settings.domain.regions, self.polygons
        if path and DOMAIN in polygons:
            raise InputError(path, f"the name {DOMAIN!r} is taken by the whole grid", "Rename it")
        land = [country.outline for country in countries()] if polygons else []
        shares, inside = region_shares(list(polygons.values()), self.grid, land)
        regions = Regions.of(self.grid, list(polygons), shares, inside, self.focus)
        if self.focus not in regions.areas:
            close = ", ".join(
                map(repr, difflib.get_close_matches(self.focus, regions.areas, cutoff=0))
            )
            raise SettingsError(
                f"domain.focus is {self.focus!r}, which is no region of {path} inside the domain. "
                f"The nearest names are {close}."
            )
        return regions

    @cached_property
    def land(self) -> Floats:
        """The share of each cell that is not sea, as its corners show it."""
        ground = shapely.union_all(list(near((one.outline for one in countries()), self.grid)))
        return np.asarray(shapely.contains_xy(ground, *self.grid.corners).mean(axis=-1), "f4")

    @cached_property
    def fluxes(self) -> dict[str, Fluxes]:
        """Each gas's sources and sinks."""
        return {gas: Fluxes(self.settings, gas, self.grid) for gas in self.settings.species.gases}
