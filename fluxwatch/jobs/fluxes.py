"""One gas's sources and sinks: what is read once, and what each day makes of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory import Inventory, Selection
from fluxwatch.adapters.inventory.fires import CROP_FIRES, FIRES, Fires
from fluxwatch.adapters.inventory.names import EDGAR
from fluxwatch.config import Settings
from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.core.activities import AGRICULTURE, CROP_BURNING, activity_of, covers
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.profiles import Profile
from fluxwatch.core.sources import (
    BIOGENIC,
    EXCHANGES,
    UNLISTED,
    Sources,
    default_component,
    default_group,
)
from fluxwatch.core.units import EMITTED
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import SettingsError
from fluxwatch.jobs.files import matching
from fluxwatch.jobs.prepare_additions import Additions, nox_basis, prepare_additions
from fluxwatch.jobs.prepare_biogenic import Biogenic
from fluxwatch.jobs.prepare_exchange import Exchanges
from fluxwatch.jobs.prepare_profiles import hourly_fluxes, prepare_profiles, with_hours
from fluxwatch.jobs.prepare_regional import Overlay
from fluxwatch.jobs.prepare_sources import prepare_sources
from fluxwatch.products.record import DayRecord, Note
from fluxwatch.transport.air import Air


class Fluxes:
    """All that a gas's settings name, on the model's grid."""

    def __init__(self, settings: Settings, name: str, grid: Grid) -> None:
        self._settings, self._name, self._grid = settings, name, grid
        self._gas, self._key = settings.species.gases[name], f"species.{name}"
        # What the land and the sea give is worked out hour by hour, and is in no inventory.
        self._biogenic = Biogenic(settings, name, grid) if name in ("nox", "nmvoc") else None
        self._natural = Exchanges(settings, grid) if name == "co2" else self._biogenic
        self._modelled = self._natural.sectors if self._natural else []
        self._listed = lru_cache(maxsize=1)(self._regridded)  # most days repeat the one before

    def on(
        self, day: date, weather: Sequence[Air], record: DayRecord
    ) -> tuple[Sources, dict[int, Floats], set[Path]]:
        """Return a day's mean, its factors ``[hour, y, x]`` by sector, and the files it is from."""
        hours = Window(weather[0].time, weather[-1].time)
        wide, regional = (inventory.select(day) for inventory in self._inventories)
        (sources, notes), (profiles, more_notes) = self._listed(wide, regional), self._profiles
        record.notes += notes + more_notes
        paths = {*wide.paths, *regional.paths, *self._additions.paths, *self._gas.profiles.tables}
        paths |= {*matching(self._gas.profiles.times)}
        if self._fires:
            sources = replace(sources, scaled=sources.scaled.copy())
            dates = Counter(np.arange(hours.start, hours.end, HOUR).astype("M8[D]").tolist())
            for utc_date, count in dates.items():
                flux, read, texts = self._fires.on(utc_date)
                sources.scaled[sources.sectors.index(FIRES)] += flux * count / dates.total()
                record.notes += [Note(code="inventory", text=text) for text in texts]
                paths.update(read)
        by_hour = hourly_fluxes(sources, profiles, hours, self._grid)
        if self._natural:
            by_hour |= self._natural.on(day, weather, record, paths)
        return *with_hours(sources, by_hour), paths

    def by_land_cover(self, day: date) -> dict[str, Floats]:
        """Return each class of land's share ``[y, x]`` of the biogenic flux, if that is known."""
        return self._biogenic.by_land_cover(day) if self._biogenic else {}

    @cached_property
    def _inventories(self) -> tuple[Inventory, Inventory]:
        """The global one, and the regional one that is laid over it. Either may be empty."""
        files = {name: self._inventory_files(name) for name in self._settings.species.gases}
        own, fetched, regional = files.pop(self._name)
        shared = frozenset(path for kinds in files.values() for paths in kinds for path in paths)
        bases = dict.fromkeys(own, nox_basis(self._settings))
        bases |= dict.fromkeys(regional, nox_basis(self._settings, "regional_mass_as"))
        wide, local = (
            Inventory(paths, EMITTED[self._name], shared, self._comes_otherwise, bases)
            for paths in (sorted({*own, *fetched} - {*regional}), regional)
        )
        if self._settings.sources.fires and self._lists_crop_burning(wide, local):
            wide.leave_out(CROP_FIRES)
        return wide, local

    def _lists_crop_burning(self, *inventories: Inventory) -> bool:
        """Say whether the burning of fields is in an inventory. Its CO2 never is."""
        if self._name not in REACTIVE:
            names = {sector for inventory in inventories for sector in inventory.sectors}
            return self._name == "ch4" and bool({"awb", AGRICULTURE} & names)
        # MEIC's agriculture, unlike EDGAR's, has no fires.
        return any(
            activity_of(sector) == CROP_BURNING
            or (sector == AGRICULTURE and EDGAR in inventory.products(sector))
            for inventory in inventories
            for sector in inventory.sectors
        )

    def _comes_otherwise(self, sector: str) -> bool:
        """Say whether a sector would count twice: a file such as CarbonTracker's holds them all."""
        if self._gas.sector(sector).component:
            return False
        if (component := default_component(sector)) == "fire":
            is_fetched = sector == FIRES or (sector == CROP_FIRES and self._name in REACTIVE)
            return bool(self._gas.fires or (self._settings.sources.fires and not is_fetched))
        if BIOGENIC in self._modelled:
            return component == "biosphere" and activity_of(sector) is None
        return bool(self._modelled) and component != "anthropogenic"

    def _inventory_files(self, name: str) -> tuple[list[Path], list[Path], list[Path]]:
        """Return a gas's own files, its downloads, and its regional files."""
        settings, gas = self._settings, self._settings.species.gases[name]
        return (
            matching(gas.inventory, f"species.{name}.inventory"),
            matching(map(settings.downloads_of, settings.inventory_sources(name))),
            matching(gas.regional_inventory, f"species.{name}.regional_inventory"),
        )

    @cached_property
    def _additions(self) -> Additions:
        return prepare_additions(self._settings, EMITTED[self._name], self._grid)

    @cached_property
    def _fires(self) -> Fires | None:
        paths = matching(self._gas.fires, required_by=f"{self._key}.fires")
        crops = not self._lists_crop_burning(*self._inventories)
        return Fires(paths, EMITTED[self._name], self._grid, crops=crops) if paths else None

    @cached_property
    def _group_of_sector(self) -> dict[str, str]:
        """The group of each sector, in the order of their names and then the modelled ones."""
        gas, fires = self._gas, [FIRES] * bool(self._fires)
        wide, regional = self._inventories
        sectors = sorted({*wide.sectors, *regional.sectors, *self._additions.fluxes, *fires})
        if unknown := sorted(set(gas.sectors) - {*sectors, *{BIOGENIC} & {*self._modelled}}):
            raise SettingsError(
                f"{self._key}.sectors names {', '.join(unknown)}, which the inventory lacks. "
                f"Its sectors are {', '.join(sectors)}."
            )
        names = {*sectors, *(sector.group for sector in gas.sectors.values())}
        taken = [name for name in (UNLISTED, *EXCHANGES) if name in names]
        if taken := taken + [name for name in self._modelled if name in sectors]:
            raise SettingsError(
                f"The name {taken[0]!r} is taken. Rename that sector or group in {self._key}."
            )
        sectors += self._modelled
        return {name: gas.sector(name).group or default_group(name, self._name) for name in sectors}

    def _is_anthropogenic(self, sector: str) -> bool:
        return (self._gas.sector(sector).component or default_component(sector)) == "anthropogenic"

    @cached_property
    def _profiles(self) -> tuple[dict[str, Profile], list[Note]]:
        sectors = {
            s: self._is_anthropogenic(s) for s in self._group_of_sector if s not in self._modelled
        }
        return prepare_profiles(self._gas, self._key, sectors, self._inventories, self._grid)

    def _replaces(self, regional: list[str], sector: str) -> bool:
        """Say whether the regional sectors that emit anything take the place of a global one."""
        if (chosen := self._gas.sector(sector).replaced) is not None:
            return chosen
        if not self._is_anthropogenic(sector):
            return sector in regional
        return covers(regional, sector, is_pollutant=self._name in REACTIVE)

    def _require_comparable(self) -> None:
        """Refuse a regional inventory whose names give no hint of what it would count twice."""
        wide, regional = (
            list(filter(self._is_anthropogenic, i.sectors)) for i in self._inventories
        )
        is_chosen = any(one.replaced is not None for one in self._gas.sectors.values())
        is_known = any(activity_of(name) or name in wide for name in regional)
        if wide and regional and not (is_known or is_chosen):
            raise SettingsError(
                f"The sectors of {self._key}.regional_inventory ({', '.join(regional)}) do not say "
                f"which of the global ones ({', '.join(wide)}) they replace. "
                f"Set {self._key}.sectors.NAME.replaced for those."
            )

    def _regridded(self, selection: Selection, regional: Selection) -> tuple[Sources, list[Note]]:
        groups, is_normal = self._group_of_sector, self._gas.distribution == "normal"
        # CO2's total is the fossil part. Methane's has its wetlands and fires in it.
        apart = tuple(s for s in groups if self._name == "co2" and not self._is_anthropogenic(s))
        self._require_comparable()
        wide, local = self._inventories
        overlay = Overlay(local, regional, self._grid, self._replaces)
        sources, notes = prepare_sources(
            wide, selection, overlay, self._additions, self._grid, groups, apart, self._gas.floor
        )
        linear = tuple(group for group in sources.groups[:-1] if is_normal or group in EXCHANGES)
        return replace(sources, linear=linear), notes
