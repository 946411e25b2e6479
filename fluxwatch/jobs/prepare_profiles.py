"""Each sector's profile in time, and a day's sources under them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fluxwatch.adapters.inventory import Inventory
from fluxwatch.adapters.inventory.profiles import read_months, read_weeks
from fluxwatch.adapters.inventory.times import read_times
from fluxwatch.config import GasSettings
from fluxwatch.config.chemistry import ReactiveSettings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.profiles import Profile, usual_week
from fluxwatch.core.sources import Sources
from fluxwatch.core.windows import Window
from fluxwatch.errors import SettingsError
from fluxwatch.jobs.files import matching
from fluxwatch.products.record import Note


def prepare_profiles(
    gas: GasSettings,
    table: str,
    sectors: dict[str, bool],
    inventories: Sequence[Inventory],
    grid: Grid,
) -> tuple[dict[str, Profile], list[Note]]:
    """Return the profiles of the sectors that have one. The user's own weights win over EDGAR's.

    ``table`` is the gas's key in the settings, and ``sectors`` says which are anthropogenic.
    Gases that react have the usual profile of their sector wherever nothing else gives one.
    """
    profiles, lacking, tables = {}, [], gas.profiles
    paths = matching(tables.times, required_by=f"{table}.profiles.times")
    times = read_times(paths, grid) if paths else None
    weeks = read_weeks(*tables.tables[:4], country=tables.country) if tables.edgar_weeks else {}
    for name, is_anthropogenic in sectors.items():
        own, key = gas.sector(name), f"{table}.sectors.{name}"
        if own.activity and own.activity not in weeks:
            known = ", ".join(weeks) or f"none, since {table}.profiles.edgar_weeks is not set"
            raise SettingsError(f"{key}.activity is {own.activity!r}. The codes are {known}.")
        week = weeks.get(own.activity or name.upper().split("_")[0])
        usual = usual_week(name) if is_anthropogenic and isinstance(gas, ReactiveSettings) else None
        is_given = own.weekdays or own.hours
        if week is None and not is_given and not (times is not None and is_anthropogenic):
            lacking.append(name)
        if is_given or (usual and name in lacking):
            weekdays, hours = usual or (np.ones(7), np.ones(24))
            if any(inventory.is_daily(name) for inventory in inventories):
                weekdays = np.ones(7)
            week = np.ones((12, 1, 1)) * np.outer(own.weekdays or weekdays, own.hours or hours)
        if own.months and not all(inventory.is_yearly(name) for inventory in inventories):
            raise SettingsError(f"The inventory's {name} has its own seasons. Remove {key}.months.")
        months = _months(gas, table, own.months)
        by_cell = times if week is None and is_anthropogenic else None
        if any(part is not None for part in (week, months, by_cell)):
            profiles[name] = Profile(
                np.ones((12, 7, 24)) if week is None else week, months, tables.time_zone, by_cell
            )
    text = f"EDGAR's tables have no hours or weekdays for {', '.join(lacking)}."
    return profiles, [Note(code="inventory", text=text)] if weeks and lacking else []


def hourly_fluxes(
    sources: Sources, profiles: dict[str, Profile], day: Window, grid: Grid
) -> dict[str, Floats]:
    """Return the flux ``[hour, y, x]`` of each sector that has a profile."""
    return {
        name: sources.scaled[sources.sectors.index(name)] * profile.factors(day, grid.centres[0])
        for name, profile in profiles.items()
    }


def with_hours(sources: Sources, fluxes: dict[str, Floats]) -> tuple[Sources, dict[int, Floats]]:
    """Put in the means of some ``hourly_fluxes``; return too their factors about those means."""
    if not fluxes:
        return sources, {}
    scaled, hourly = sources.scaled.copy(), {}
    for name, flux in fluxes.items():
        index = sources.sectors.index(name)
        scaled[index] = mean = flux.mean(axis=0)
        if np.ptp(flux, axis=0).any():
            hourly[index] = (flux / np.where(mean == 0, 1, mean)).astype(np.float32)
    return replace(sources, scaled=scaled), hourly


def _months(gas: GasSettings, table: str, months: tuple[float, ...] | str | None) -> Floats | None:
    if not isinstance(months, str):
        return None if months is None else np.array(months)
    tables = gas.profiles
    if tables.edgar_months is None:
        raise SettingsError(f"The months {months!r} need {table}.profiles.edgar_months.")
    regions = [tables.country] + [str(tables.region)] * (tables.region is not None)
    return read_months(tables.edgar_months, regions, months)
