"""FINN v2.5's lists of fires (Wiedinmyer et al. 2023): moles of each gas, per fire and day."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from fluxwatch.adapters.gases import of_gases
from fluxwatch.adapters.netcdf import REPLACE
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import CH4, DAY, EMITTED, NMVOC, TG_PER_YEAR, Species
from fluxwatch.errors import InputError

_PLACE = "DAY", "LONGI", "LATI"
_CROPS = 9  # in the column GENVEG
#: The columns whose sum is a gas that has none of its own name, in order of preference.
_COLUMNS = {"nox": (("NO", "NO2"), ("NOXASNO",)), "nmvoc": (("NMOC",),)}
# The year stands alone or begins a date. The date after a "c" is that of the file's making.
_YEAR = re.compile(r"(?<![^\W_])((?:19|20)\d\d)(?:\d{3,4})?(?!\d)")


@dataclass(frozen=True)
class _List:
    """What is kept of one file."""

    path: Path
    first: date  # of all its fires, wherever they are
    last: date
    fires: Floats  # [column, fire]: day of the year, longitude, latitude, and kg s-1
    rejected: Counter[str]


class Finn:
    """Files of fires. Those of a year are read once, when one of its days is first wanted."""

    def __init__(self, paths: Sequence[Path], species: Species, grid: Grid, crops: bool) -> None:
        self._species, self._grid, self._crops = species, grid, crops
        self._paths: defaultdict[int, list[Path]] = defaultdict(list)
        for path in paths:
            _columns(path, species)
            self._paths[_year(path)].append(path)
        self._lists: dict[int, list[_List]] = {}

    def on(self, day: date) -> tuple[Floats, list[Path], list[str]]:
        """Return the day's mean flux in kg m-2 s-1, ``[y, x]``, the files read, and notes."""
        found = next((one for one in self._of_year(day.year) if one.first <= day <= one.last), None)
        if found is None:
            note = f"FINN's files do not cover {day}, so that day has no fires."
            return np.zeros(self._grid.shape), [], [note]
        _, lon, lat, rate = found.fires[:, found.fires[0] == day.timetuple().tm_yday]
        note = f"Faulty rows of {found.path.name} were left out: {found.rejected.total():,}."
        flux = self._grid.tally(lon, lat, rate) / self._grid.area
        return flux, [found.path], [note] if found.rejected else []

    def _of_year(self, year: int) -> list[_List]:
        if year not in self._lists:
            lists = [
                _read(path, self._species, self._grid, self._crops) for path in self._paths[year]
            ]
            for earlier, later in pairwise(sorted(lists, key=lambda one: one.first)):
                if later.first <= earlier.last:
                    cause = f"it has the fires of {later.first}, and so has {earlier.path}"
                    raise InputError(later.path, cause, "Keep one file for each day")
            self._lists[year] = lists
        return self._lists[year]


def is_finn(path: Path) -> bool:
    """Say whether a file begins with FINN's header."""
    return set(_PLACE) <= _header(path).keys()


def summarise(path: Path) -> Summary | None:
    """Describe each gas as a mean over the file's days, or return None if it is not FINN's."""
    if not is_finn(path):
        return None
    summaries, header = {}, _header(path)
    for species in [
        one for one in EMITTED.values() if set(_summands(path, one)) <= header.keys()
    ] or [CH4]:
        found = _read(path, species, None)
        rate, days = found.fires[3], (found.last - found.first).days + 1
        details = {
            "total_tg_per_year": float(rate.sum()) / days / TG_PER_YEAR,
            "species": species.name,
            "period": [str(found.first), str(found.last)],
        }
        summaries[species.name] = Summary(
            "FINN", rate.size, dict(found.rejected), float(rate.mean()), "kg s-1", details
        )
    return of_gases(summaries, "total_tg_per_year")


def _header(path: Path) -> dict[str, str]:
    """Return the columns as they are spelled, blanks and all, by their plain names."""
    try:
        with pa.input_stream(path) as stream:  # unpacks by the name's ending
            line = re.split(r"[\r\n]", stream.read(8192).decode("utf-8-sig", "replace"))[0]
    except OSError, pa.ArrowException:
        return {}
    return {name.strip().upper(): name for name in line.split(",")}


def _summands(path: Path, species: Species) -> tuple[str, ...]:
    choices, header = _COLUMNS.get(species.name, ((species.name.upper(),),)), _header(path)
    return next((names for names in choices if set(names) <= header.keys()), choices[0])


def _columns(path: Path, species: Species) -> list[str]:
    header, amounts = _header(path), _summands(path, species)
    if absent := {*amounts, "GENVEG"} - header.keys():
        raise InputError(path, f"it has no column {min(absent)}", "Use a FINN v2.5 file that has")
    return [header[name] for name in (*_PLACE, "GENVEG", *amounts)]


def _year(path: Path) -> int:
    if len(years := set(_YEAR.findall(path.name))) != 1:
        cause = "its name does not give one year, and its rows give only the day"
        raise InputError(path, cause, "Name it as FINN does, or like FINN_2024.txt")
    return int(years.pop())


def _read(path: Path, species: Species, domain: Grid | None, crops: bool = True) -> _List:
    new_year = date(_year(path), 1, 1)
    days = np.arange(1, new_year.replace(month=12, day=31).timetuple().tm_yday + 1)
    rejected: Counter[str] = Counter()
    kept, seen = [], set()
    for block in _blocks(path, _columns(path, species), rejected):
        (day, lon, lat, vegetation), amounts = block[:4], block[4:]
        is_sound = np.isin(day, days) & (lon >= -180) & (lon <= 360) & (np.abs(lat) <= 90)
        is_sound &= (np.isfinite(amounts) & (amounts >= 0)).all(axis=0)
        rejected["bad_value"] += int((~is_sound).sum())
        block[3] = np.where(crops | (vegetation != _CROPS), amounts.sum(axis=0), 0.0)
        fires = block[:4, is_sound]
        seen.update(np.unique(fires[0]).tolist())
        fires[3] *= (1.0 if species == NMVOC else species.molar_mass) / DAY  # NMOC alone is in kg
        kept.append(fires if domain is None else fires[:, domain.contains(fires[1], fires[2])])
    if not seen:
        raise InputError(path, f"none of its {rejected.total():,} rows can be read", REPLACE)
    first, last = (new_year + timedelta(end(seen) - 1) for end in (min, max))
    return _List(path, first, last, np.hstack(kept), +rejected)


def _blocks(path: Path, columns: list[str], rejected: Counter[str]) -> Iterator[Floats]:
    """Yield ``[column, row]`` piece by piece: a year's file unpacks to gigabytes."""

    def skip(_: csv.InvalidRow) -> str:
        rejected["wrong_number_of_cells"] += 1
        return "skip"

    reading = csv.ReadOptions(use_threads=False, block_size=2**23)
    parsing = csv.ParseOptions(invalid_row_handler=skip, quote_char=False)
    converting = csv.ConvertOptions(
        include_columns=columns, column_types=dict.fromkeys(columns, pa.string())
    )
    try:
        with csv.open_csv(path, reading, parsing, converting) as batches:
            for batch in batches:
                yield np.stack([_numbers(column) for column in batch.columns])
    except (OSError, pa.ArrowException) as error:
        raise InputError(path, f"the file is cut or damaged ({error})", REPLACE) from error


def _numbers(cells: pa.Array) -> Floats:
    cells = compute.ascii_trim_whitespace(cells)
    try:
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:  # the slow way, which makes NaN of a cell such as *****
        return np.asarray(pd.to_numeric(cells.to_pandas(), errors="coerce"), dtype=np.float64)
