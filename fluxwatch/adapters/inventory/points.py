"""A list of point sources, such as mines or landfills, in any kind of table."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters import cells
from fluxwatch.adapters.gases import of_gases
from fluxwatch.adapters.inventory import nox
from fluxwatch.adapters.inventory.names import formula, gas_called, sector_named
from fluxwatch.adapters.inventory.units import parse_rate
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.tables import Columns, is_named_as_table, read_table
from fluxwatch.core.arrays import Bools, Floats, Labels
from fluxwatch.core.units import CH4, EMITTED, TG_PER_YEAR, Species, UnitError
from fluxwatch.errors import InputError

_COLUMNS = Columns(required=("lon", "lat", "emission", "unit"), optional=("sector", "species"))
_SECTOR = "point_sources"


@dataclass(frozen=True)
class Points:
    """Steady sources of one gas."""

    lon: Floats  # degrees
    lat: Floats
    sector: Labels
    rate: Floats  # kg s-1
    of_other_gases: int  # rows that were passed over
    unnamed: int  # rows that name no gas, and were taken to be of this one


def read_points(
    path: Path, species: Species, mark: cells.DecimalMark | None, basis: nox.Basis | None = None
) -> Points:
    """Read every row. A faulty one refuses the file, since a lost source is a wrong inventory."""
    return _read(path, read_table(path, _COLUMNS), species, mark, basis)


def summarise(path: Path) -> Summary | None:
    """Describe a list of point sources, or return None if the file is none."""
    if not is_named_as_table(path):
        return None
    try:
        table = read_table(path, _COLUMNS)
    except InputError:
        return None  # it may be a station table, whose reader will say what is wrong
    named = set(_gases(table))
    gases = [species for species in EMITTED.values() if species.name in named] or [CH4]
    summaries = {
        species.name: _summary(_read(path, table, species, None, None)) for species in gases
    }
    return of_gases(summaries, "total_tg_per_year")


def _summary(points: Points) -> Summary:
    totals = pd.Series(points.rate / TG_PER_YEAR).groupby(points.sector).sum()
    return Summary(
        format="point sources",
        kept=points.rate.size,
        rejected={"other_species": points.of_other_gases} if points.of_other_gases else {},
        mean=float(points.rate.mean()),
        unit="kg s-1",
        details={"total_tg_per_year": float(totals.sum()), "sectors": totals.to_dict()},
    )


def _gases(table: pd.DataFrame) -> Labels:
    """Return the gas of each row, which is empty if the row names none."""
    named = cells.labels(table["species"])
    plain = (unicodedata.normalize("NFKC", text) for text in named.categories)
    gases = [gas_called(re.split(r"(?i)\W+(?:expressed )?as ", text)[0]) for text in plain]
    return np.asarray(np.array(gases, str)[named.codes])


def _read(
    path: Path,
    table: pd.DataFrame,
    species: Species,
    mark: cells.DecimalMark | None,
    basis: nox.Basis | None,
) -> Points:
    is_unnamed = (gases := _gases(table)) == ""
    is_ours = (gases == species.name) | is_unnamed
    others, table = int((~is_ours).sum()), table[is_ours]
    if table.empty:
        raise InputError(
            path, f"it lists no source of {formula(species.name)}", "Check its species"
        )

    def require(is_sound: Bools, column: str, advice: str) -> None:
        if not is_sound.all():
            row = table.iloc[int(is_sound.argmin())]
            what = (
                "the wrong number of cells" if row.isna().all() else f"the {column} {row[column]!r}"
            )
            raise InputError(path, f"{table.index.name} {row.name} has {what}", advice)

    style = cells.NumberStyle.of(table, ["emission"], mark)
    lon, lat = (cells.numbers(table[name], style, is_small=True) for name in ("lon", "lat"))
    require((lon >= -180) & (lon <= 360), "lon", "Give decimal degrees, or remove the row")
    require(
        np.abs(lat) <= 90, "lat", "Give decimal degrees, and check that lon and lat are not swapped"
    )
    try:
        amount = cells.numbers(table["emission"], style)
    except cells.AmbiguousCellError as error:
        raise InputError(path, str(error), f"Set species.{species.name}.{error.setting}") from error
    require(np.isfinite(amount) & (amount >= 0), "emission", "Give zero or more, or remove the row")
    units, named, sectors = (cells.labels(table[name]) for name in ("unit", "species", "sector"))
    codes, pairs = pd.MultiIndex.from_arrays([units, named]).factorize()
    scale = np.array([_kg_per_second(path, u, gas, species, basis) for u, gas in pairs])[codes]
    require(np.isfinite(scale), "unit", "Give a mass per time, such as t/h or kt/yr")
    names = np.array([sector_named(name, species) or _SECTOR for name in sectors.categories], str)
    return Points(lon, lat, names[sectors.codes], amount * scale, others, int(is_unnamed.sum()))


def _kg_per_second(
    path: Path, unit: str, gas: str, species: Species, basis: nox.Basis | None
) -> float:
    try:
        rate = parse_rate(unit, species)
    except UnitError:
        return np.nan
    gas = unicodedata.normalize("NFKC", gas).upper()
    rate = rate.weighed(nox.molecule_said(gas) or nox.molecule_named(gas))
    return np.nan if rate.per_area else rate.under(basis, path, f"its unit {unit!r}").per_second
