"""Each sector's profile in time, and a day's sources under them."""

from dataclasses import replace

import numpy as np

from fluxwatch.adapters.inventory import Inventory
from fluxwatch.adapters.inventory.profiles import read_months, read_weeks
from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.profiles import Profile
from fluxwatch.core.sources import Sources
from fluxwatch.core.windows import Window
from fluxwatch.errors import SettingsError
from fluxwatch.products.record import Note


def prepare_profiles(
    settings: Settings, sectors: list[str], inventory: Inventory
) -> tuple[dict[str, Profile], list[Note]]:
    """Return the profiles of the sectors that have one. The user's own weights win over EDGAR's."""
    gas, profiles, steady = settings.species.ch4, {}, []
    tables = gas.profiles
    weeks = read_weeks(*tables.tables[:4], country=tables.country) if tables.edgar_weeks else {}
    for name in sectors:
        own, key = gas.sector(name), f"species.ch4.sectors.{name}"
        if own.activity and own.activity not in weeks:
            known = ", ".join(weeks) or "none, since species.ch4.profiles.edgar_weeks is not set"
            raise SettingsError(f"{key}.activity is {own.activity!r}. The codes are {known}.")
        week = weeks.get(own.activity or name.upper().split("_")[0])
        if own.weekdays or own.hours:
            week = np.ones((12, 1, 1)) * np.outer(own.weekdays or [1] * 7, own.hours or [1] * 24)
        if own.months and not inventory.is_yearly(name):
            raise SettingsError(f"The inventory's {name} has its own seasons. Remove {key}.months.")
        months = _months(settings, own.months)
        if week is not None or months is not None:
            profiles[name] = Profile(
                np.ones((12, 7, 24)) if week is None else week, months, tables.time_zone
            )
        if week is None:
            steady.append(name)
    text = f"EDGAR's tables have no hours or weekdays for {', '.join(steady)}."
    return profiles, [Note(code="inventory", text=text)] if weeks and steady else []


def on_day(
    sources: Sources, profiles: dict[str, Profile], day: Window, grid: Grid
) -> tuple[Sources, dict[int, Floats]]:
    """Return the day's mean sources, and by sector the factors ``[hour, y, x]`` about that mean."""
    if not profiles:
        return sources, {}
    scaled, hourly = sources.scaled.copy(), {}
    for name, profile in profiles.items():
        index, factors = sources.sectors.index(name), profile.factors(day, grid.centres[0])
        scaled[index] *= (mean := factors.mean(axis=0))
        if np.ptp(factors, axis=0).any():
            hourly[index] = (factors / np.where(mean > 0, mean, 1)).astype(np.float32)
    return replace(sources, scaled=scaled), hourly


def _months(settings: Settings, months: tuple[float, ...] | str | None) -> Floats | None:
    if not isinstance(months, str):
        return None if months is None else np.array(months)
    tables = settings.species.ch4.profiles
    if tables.edgar_months is None:
        raise SettingsError(f"The months {months!r} need species.ch4.profiles.edgar_months.")
    regions = [tables.country] + [str(tables.region)] * (tables.region is not None)
    return read_months(tables.edgar_months, regions, months)
