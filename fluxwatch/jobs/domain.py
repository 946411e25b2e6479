"""What stays the same from day to day: the mesh, the regions and the inventory."""

import difflib
from datetime import date
from functools import cached_property, lru_cache

import shapely

from fluxwatch.adapters.borders import countries
from fluxwatch.adapters.geojson import read_regions
from fluxwatch.adapters.inventory import Inventory, Selection
from fluxwatch.config import DomainSettings, Settings
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.profiles import Profile
from fluxwatch.core.regions import region_shares
from fluxwatch.core.sources import UNLISTED, Sources, default_group
from fluxwatch.core.units import CH4
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError, SettingsError
from fluxwatch.jobs.files import matching
from fluxwatch.jobs.prepare_additions import Additions, prepare_additions
from fluxwatch.jobs.prepare_profiles import prepare_profiles
from fluxwatch.jobs.prepare_sources import prepare_sources
from fluxwatch.products.cf import Frame
from fluxwatch.products.record import Note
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
        #: The day's inventory on the grid, with its caveats; most days repeat the one before.
        self.sources = lru_cache(maxsize=1)(self._sources)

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
    def inventory(self) -> Inventory:
        """The inventory's files."""
        settings = self.settings
        own = matching(settings.species.ch4.inventory, required_by="species.ch4.inventory")
        fetched = matching(map(settings.downloads_of, settings.sources.in_use("inventory")))
        return Inventory([*own, *fetched], CH4)

    @cached_property
    def additions(self) -> Additions:
        """The point sources and rasters that are added to it."""
        return prepare_additions(self.settings, self.grid)

    @cached_property
    def group_of_sector(self) -> dict[str, str]:
        """The group of each sector, in the order of their names."""
        gas = self.settings.species.ch4
        sectors = sorted({*self.inventory.sectors, *self.additions.fluxes})
        if unknown := sorted(set(gas.sectors) - set(sectors)):
            raise SettingsError(
                f"species.ch4.sectors names {', '.join(unknown)}, which the inventory lacks. "
                f"Its sectors are {', '.join(sectors)}."
            )
        if UNLISTED in (*sectors, *(sector.group for sector in gas.sectors.values())):
            raise SettingsError(f"The name {UNLISTED!r} is taken. Rename that sector or group.")
        return {name: gas.sector(name).group or default_group(name) for name in sectors}

    @cached_property
    def profiles(self) -> tuple[dict[str, Profile], list[Note]]:
        """The sectors' profiles in time, with their caveats."""
        return prepare_profiles(self.settings, list(self.group_of_sector), self.inventory)

    def _sources(self, selection: Selection) -> tuple[Sources, list[Note]]:
        floor = self.settings.species.ch4.floor
        return prepare_sources(
            self.inventory, selection, self.additions, self.grid, self.group_of_sector, floor
        )
