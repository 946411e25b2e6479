"""GFED4's yearly HDF5 files: the dry matter burnt each month, by type of fire."""

from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.gases import of_gases
from fluxwatch.adapters.inventory.coverage import coverage_notes
from fluxwatch.adapters.inventory.names import split_at_date
from fluxwatch.adapters.inventory.nox import AS_NO2
from fluxwatch.adapters.netcdf import is_netcdf, numbers, open_netcdf
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid, edges_from_centres
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import DAY, EMITTED, Species
from fluxwatch.errors import InputError

_NOX_AS_NO = {"SAVA": 3.9, "BORF": 0.9, "TEMP": 1.92, "DEFO": 2.55, "PEAT": 1.0, "AGRI": 3.11}
#: Grams of a gas from a kilogram of dry matter (van der Werf et al. 2017), by type of fire.
FACTORS: dict[str, dict[str, float]] = {
    "ch4": {"SAVA": 1.94, "BORF": 5.96, "TEMP": 3.36, "DEFO": 5.07, "PEAT": 20.8, "AGRI": 5.82},
    "co2": {"SAVA": 1686, "BORF": 1489, "TEMP": 1647, "DEFO": 1643, "PEAT": 1703, "AGRI": 1585},
    "co": {"SAVA": 63, "BORF": 127, "TEMP": 88, "DEFO": 93, "PEAT": 210, "AGRI": 102},
    "nox": {kind: grams * AS_NO2["NO"] for kind, grams in _NOX_AS_NO.items()},
    # The sum over the hydrocarbons and oxygenated compounds that GFED lists.
    "nmvoc": {"SAVA": 10.8, "BORF": 22.7, "TEMP": 15.5, "DEFO": 16.5, "PEAT": 38.9, "AGRI": 21.1},
}

_AS_PUBLISHED = "Use the file as GFED publishes it"


@dataclass(frozen=True)
class _Month:
    path: Path
    first: date

    @property
    def group(self) -> str:
        return f"emissions/{self.first.month:02}"

    @property
    def days(self) -> int:
        return monthrange(self.first.year, self.first.month)[1]


class Gfed:
    """Files of some years. A month's emissions are worked out once for all its days."""

    def __init__(self, paths: Sequence[Path], species: Species, grid: Grid, crops: bool) -> None:
        if species.name not in FACTORS:
            cause = f"no emission factors are known for {species.name.upper()}"
            raise InputError(paths[0], cause, "Use FINN")
        self._species, self._grid, self._crops = species, grid, crops
        self._months: dict[date, _Month] = {}
        for month in (month for path in paths for month in _months(path)):
            if (other := self._months.setdefault(month.first, month)) != month:
                cause = f"it has the fires of {month.first:%Y-%m}, and so has {other.path}"
                raise InputError(month.path, cause, "Keep one file for each year")
        self._last: tuple[_Month, Field] | None = None

    def on(self, day: date) -> tuple[Floats, list[Path], list[str]]:
        """Return the day's mean flux in kg m-2 s-1, ``[y, x]``, the files read, and notes."""
        alike = [one for one in self._months.values() if one.first.month == day.month]
        if not alike:
            note = f"GFED's files have no {day:%B}, so {day} has no fires."
            return np.zeros(self._grid.shape), [], [note]
        month = min(alike, key=lambda one: abs(one.first.year - day.year))
        if self._last is None or self._last[0] != month:
            self._last = month, _emitted(month, self._species, self._crops)
        emitted = self._last[1]
        notes = coverage_notes(month.path, emitted.grid, self._grid, "GFED's fires")

        share: Floats | float = 1 / month.days
        if month.first.year != day.year:  # the days on which it burnt then say nothing of now
            notes.append(
                f"GFED's files do not cover {day:%Y-%m}; the mean of {month.first:%Y-%m} was used."
            )
        else:
            with open_netcdf(month.path) as dataset:
                if "daily_fraction" in dataset[month.group].groups:
                    share = _map(month, dataset, f"daily_fraction/day_{day.day}")
        flux = np.where(emitted.values == 0, 0.0, emitted.values * share / DAY)
        if lacking := np.isnan(flux).sum():
            notes.append(f"Faulty cells of {month.path.name} count as zero: {lacking:,}.")
        return regrid(Field(emitted.grid, np.nan_to_num(flux)), self._grid), [month.path], notes


def is_gfed(path: Path) -> bool:
    """Say whether a file has GFED4's groups."""
    if not is_netcdf(path):
        return False
    with open_netcdf(path) as dataset:
        return "emissions" in dataset.groups and "01" in dataset["emissions"].groups


def summarise(path: Path) -> Summary | None:
    """Describe each gas over the file's months, or return None if it is not GFED4's."""
    if not is_gfed(path):
        return None
    months, summaries = _months(path), {}
    days = sum(month.days for month in months)
    for name in FACTORS:
        total, is_given = np.zeros(()), np.ones((), bool)  # kg m-2
        for month in months:
            field = _emitted(month, EMITTED[name])
            total, is_given = total + np.nan_to_num(field.values), is_given & (field.values >= 0)
        kept, year = int(is_given.sum()), days if len(months) == 12 else 365
        details = {
            "total_tg_per_year": float(np.vdot(total, field.grid.area)) / 1e9 * year / days,
            "species": name,
            "period": [str(months[0].first), str(month.first.replace(day=month.days))],
        }
        rejected = {"missing_value": total.size - kept} if kept < total.size else {}
        mean = float(total[is_given].mean()) / (days * DAY) if kept else None
        summaries[name] = Summary("GFED4", kept, rejected, mean, "kg m-2 s-1", details)
    return of_gases(summaries, "total_tg_per_year")


def _months(path: Path) -> list[_Month]:
    if (year := split_at_date(path)[0]) is None:
        raise InputError(path, "its name gives no year", "Name it like GFED4.1s_2016.hdf5")
    months = [_Month(path, date(year, number, 1)) for number in range(1, 13)]
    with open_netcdf(path) as dataset:
        return [one for one in months if f"{one.first:%m}" in dataset["emissions"].groups]


def factors_of(gas: str, crops: bool) -> dict[str, float]:
    """Return a gas's ``FACTORS``, with or without that for the burning of fields."""
    return FACTORS[gas] | ({} if crops else {"AGRI": 0.0})


def _emitted(month: _Month, species: Species, crops: bool = True) -> Field:
    """Return the kg m-2 of a gas in the whole month, with NaN where the file is faulty."""
    with open_netcdf(month.path) as dataset:
        grid = _grid(month.path, dataset)
        burnt, factor = _map(month, dataset, "DM"), np.zeros(grid.shape)
        for kind, grams in factors_of(species.name, crops).items():
            # GFED calls temperate forest TEMF, and HEMCO calls it TEMP.
            names = (f"partitioning/DM_{name}" for name in (kind.replace("TEMP", "TEMF"), kind))
            factor += grams / 1000 * _map(month, dataset, *names)
    return Field(grid, np.where(burnt == 0, 0.0, burnt * factor))


def _grid(path: Path, dataset: netCDF4.Dataset) -> Grid:
    try:
        lon, lat = numbers(dataset["lon"])[0], np.sort(numbers(dataset["lat"])[:, 0])
        return Grid(edges_from_centres(lon), edges_from_centres(lat))
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(path, "its 'lon' and 'lat' give no grid", _AS_PUBLISHED) from error


def _map(month: _Month, dataset: netCDF4.Dataset, *names: str) -> Floats:
    """Read the first of some names that a month has, south first, with NaN where it is faulty."""
    lat = dataset["lat"]
    for name in names:
        try:
            values = numbers(dataset[f"{month.group}/{name}"])
        except LookupError:
            continue
        if values.shape == lat.shape:
            values[~(np.isfinite(values) & (values >= 0))] = np.nan
            return values[::-1] if lat[0, 0] > lat[-1, 0] else values
    raise InputError(month.path, f"it has no map {month.group}/{names[0]}", _AS_PUBLISHED)
