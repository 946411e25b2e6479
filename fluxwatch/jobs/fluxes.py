"""One gas's sources and sinks: what is read once, and what each day makes of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory import Inventory, Selection
from fluxwatch.adapters.inventory.fires import Fires
from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.profiles import Profile
from fluxwatch.core.sources import EXCHANGES, UNLISTED, Sources, default_component, default_group
from fluxwatch.core.units import SPECIES
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import SettingsError
from fluxwatch.jobs.files import matching
from fluxwatch.jobs.prepare_additions import Additions, prepare_additions
from fluxwatch.jobs.prepare_exchange import Exchanges
from fluxwatch.jobs.prepare_profiles import hourly_fluxes, prepare_profiles, with_hours
from fluxwatch.jobs.prepare_sources import prepare_sources
from fluxwatch.products.record import DayRecord, Note
from fluxwatch.transport.air import Air

FIRES = "fires"


class Fluxes:
    """All that a gas's settings name, on the model's grid."""

    def __init__(self, settings: Settings, name: str, grid: Grid) -> None:
        self._settings, self._name, self._grid = settings, name, grid
        self._gas, self._key = settings.species.gases[name], f"species.{name}"
        self._exchanges = Exchanges(settings, grid) if name == "co2" else None
        self._listed = lru_cache(maxsize=1)(self._regridded)  # most days repeat the one before

    def on(
        self, day: date, weather: Sequence[Air], record: DayRecord
    ) -> tuple[Sources, dict[int, Floats], set[Path]]:
        """Return a day's mean, its factors ``[hour, y, x]`` by sector, and the files it is from."""
        hours, selection = Window(weather[0].time, weather[-1].time), self._inventory.select(day)
        (sources, notes), (profiles, more_notes) = self._listed(selection), self._profiles
        record.notes += notes + more_notes
        paths = {*selection.paths, *self._additions.paths, *self._gas.profiles.tables}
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
        if self._exchanges:
            by_hour |= self._exchanges.on(day, weather, record, paths)
        return *with_hours(sources, by_hour), paths

    @cached_property
    def _inventory(self) -> Inventory:
        files = {name: self._inventory_files(name) for name in self._settings.species.gases}
        own = files.pop(self._name)
        shared = frozenset(path for paths in files.values() for path in paths)
        return Inventory(own, SPECIES[self._name], shared=shared, without=self._comes_otherwise)

    def _comes_otherwise(self, sector: str) -> bool:
        """Say whether a sector would count twice: a file such as CarbonTracker's holds them all."""
        if self._gas.sector(sector).component:
            return False
        if (component := default_component(sector)) == "fire":
            return bool(self._gas.fires or (self._settings.sources.fires and sector != FIRES))
        return self._exchanges is not None and component != "anthropogenic"

    def _inventory_files(self, name: str) -> list[Path]:
        settings = self._settings
        own = matching(settings.species.gases[name].inventory, f"species.{name}.inventory")
        return own + matching(map(settings.downloads_of, settings.inventory_sources(name)))

    @cached_property
    def _additions(self) -> Additions:
        return prepare_additions(self._settings, SPECIES[self._name], self._grid)

    @cached_property
    def _fires(self) -> Fires | None:
        paths = matching(self._gas.fires, required_by=f"{self._key}.fires")
        # An inventory's agriculture has the methane of burning fields, but not their CO2.
        is_listed = self._name == "ch4" and {"awb", "agriculture"} & set(self._inventory.sectors)
        return Fires(paths, SPECIES[self._name], self._grid, crops=not is_listed) if paths else None

    @cached_property
    def _group_of_sector(self) -> dict[str, str]:
        """The group of each sector, in the order of their names and then the exchanges."""
        gas, fires = self._gas, [FIRES] * bool(self._fires)
        sectors = sorted({*self._inventory.sectors, *self._additions.fluxes, *fires})
        if unknown := sorted(set(gas.sectors) - set(sectors)):
            raise SettingsError(
                f"{self._key}.sectors names {', '.join(unknown)}, which the inventory lacks. "
                f"Its sectors are {', '.join(sectors)}."
            )
        names = {*sectors, *(sector.group for sector in gas.sectors.values())}
        if taken := [name for name in (UNLISTED, *EXCHANGES) if name in names]:
            raise SettingsError(
                f"The name {taken[0]!r} is taken. Rename that sector or group in {self._key}."
            )
        sectors += self._exchanges.sectors if self._exchanges else []
        return {name: gas.sector(name).group or default_group(name, self._name) for name in sectors}

    def _is_anthropogenic(self, sector: str) -> bool:
        return (self._gas.sector(sector).component or default_component(sector)) == "anthropogenic"

    @cached_property
    def _profiles(self) -> tuple[dict[str, Profile], list[Note]]:
        sectors = {
            s: self._is_anthropogenic(s) for s in self._group_of_sector if s not in EXCHANGES
        }
        return prepare_profiles(self._gas, self._key, sectors, self._inventory, self._grid)

    def _regridded(self, selection: Selection) -> tuple[Sources, list[Note]]:
        groups, is_normal = self._group_of_sector, self._gas.distribution == "normal"
        # CO2's total is the fossil part. Methane's has its wetlands and fires in it.
        apart = tuple(s for s in groups if self._exchanges and not self._is_anthropogenic(s))
        sources, notes = prepare_sources(
            self._inventory, selection, self._additions, self._grid, groups, apart, self._gas.floor
        )
        linear = tuple(group for group in sources.groups[:-1] if is_normal or group in EXCHANGES)
        return replace(sources, linear=linear), notes
