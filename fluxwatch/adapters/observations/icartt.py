"""Aircraft data in ICARTT's format 1001, which are for evaluation."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from fluxwatch.adapters.netcdf import REPLACE
from fluxwatch.adapters.observations import icartt_columns, stamps
from fluxwatch.adapters.observations.contents import Candidates, Contents
from fluxwatch.adapters.observations.icartt_columns import Column
from fluxwatch.adapters.observations.scales import METRES, gas_scale, scale_among
from fluxwatch.adapters.observations.text import Text
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import SPECIES, Species
from fluxwatch.errors import InputError

DATASET = "icartt"
_LIMIT_FLAGS = {"ULOD_FLAG": -7777.0, "LLOD_FLAG": -8888.0}  # with the standard's own codes


@dataclass(frozen=True)
class _Flight:
    path: Path
    name: str
    midnight: np.datetime64  # UTC, from which the seconds count
    interval: float  # s; 0 if the rows are not evenly spaced
    columns: Sequence[Column]  # the time first
    limit_codes: Sequence[float]  # stand for values beyond the limits of detection
    cells: Mapping[Column, Floats]  # as written, of the columns that may be needed

    def numbers(self, column: Column) -> Floats:
        cells = self.cells[column]
        is_code = np.isin(cells, [column.missing, *self.limit_codes])
        return np.where(is_code, np.nan, cells * column.scale)


def from_text(text: Text) -> Contents | None:
    """Recognise an ICARTT file."""
    if text.header[0].startswith("#"):
        return None
    if (index := _cells(text.header[0])[1]) != "1001":
        cause = f"it has ICARTT's format {index}"
        raise InputError(text.path, cause, "Give a time series, which has format 1001")
    try:
        flight = _header(text)
    except (ValueError, IndexError) as error:
        raise InputError(text.path, f"its header is damaged ({error})", REPLACE) from error
    # Names can repeat, so columns go by their places.
    needed = {str(flight.columns.index(one)): one for one in icartt_columns.needed(flight.columns)}
    table = text.rows([str(n) for n in range(len(flight.columns))], list(needed), separator=",")
    flight = replace(flight, cells={one: table[at].to_numpy() for at, one in needed.items()})
    gases = [gas for gas in SPECIES if icartt_columns.of_gas(flight.columns, gas)]
    return Contents("ICARTT 1001", len(table), gases, partial(_read, flight))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split(",")]


def _header(text: Text) -> _Flight:
    lines = text.header
    year, month, day = map(int, _cells(lines[6])[:3])
    date = f"{year:04d}-{month:02d}-{day:02d}"
    scales, missing = ([float(cell) for cell in _cells(lines[n]) if cell] for n in (10, 11))
    described = lines[12 : 12 + int(lines[9])]
    if not len(described) == len(scales) == len(missing):
        raise ValueError("the variables, scale factors and missing codes differ in number")
    columns = [
        Column(cells[0], "".join(cells[1:2]), " ".join(cells[2:]), scale, code)
        for cells, scale, code in zip(
            map(_cells, [lines[8], *described]), [1.0, *scales], [-np.inf, *missing], strict=True
        )
    ]
    codes = [
        float(code)
        for key, usual in _LIMIT_FLAGS.items()
        for code in re.findall(r"-\d+\.?\d*", text.attributes.get(key, str(usual)))
    ]
    name = f"{text.attributes.get('PLATFORM') or lines[4]} {date}"
    interval = max(float(_cells(lines[7])[0]), 0.0)
    return _Flight(text.path, name, np.datetime64(date, "ms"), interval, columns, codes, {})


def _read(flight: _Flight, species: Species) -> Candidates:
    path, columns = flight.path, flight.columns
    gas = min(
        icartt_columns.of_gas(columns, species.name),
        key=lambda one: (icartt_columns.rank(one), np.isnan(flight.numbers(one)).sum()),
    )
    value = flight.numbers(gas) * gas_scale(path, gas.name, gas.unit, gas.description)
    error: Floats = np.zeros(value.size)
    if stated := icartt_columns.uncertainty_of(columns, gas):
        error = flight.numbers(stated) * gas_scale(path, stated.name, stated.unit)
    lon, lat, altitude = _position(flight)
    start, end = _span(flight)
    rows = Observations.at_points(
        dataset=np.full(value.size, DATASET),
        site=np.full(value.size, flight.name),
        lon=lon,
        lat=lat,
        height=np.full(value.size, np.inf),
        altitude=altitude,
        start=start,
        end=end,
        value=value,
        error=error,
    )
    return Candidates(
        replace(rows, assimilate=np.zeros(value.size, dtype=bool)),
        {"beyond_detection": np.isin(flight.cells[gas], flight.limit_codes)},
        details={"column": gas.name, "columns": len(columns)},
    )


def _position(flight: _Flight) -> tuple[Floats, Floats, Floats]:
    """Return the longitude and latitude in degrees, and the altitude in m."""
    found = icartt_columns.of_position(flight.columns)
    if missing := [name for name, columns in found.items() if not columns]:
        cause = f"it has no column of {' or '.join(missing)}"
        raise InputError(flight.path, cause, "Give the campaign's merge, which has the position")
    first, *others = found["altitude"]
    altitude = flight.numbers(first) * scale_among(flight.path, first.name, first.unit, METRES)
    for column in others:
        metres = flight.numbers(column) * METRES.get(column.unit.lower(), np.nan)
        altitude = np.where(np.isnan(altitude), metres, altitude)
    return flight.numbers(found["longitude"][0]), flight.numbers(found["latitude"][0]), altitude


def _span(flight: _Flight) -> tuple[Times, Times]:
    clock = flight.columns[0]
    if re.match("day|h|min", clock.unit.lower()):
        cause = f"its time, {clock.name}, is in {clock.unit!r}"
        raise InputError(flight.path, cause, "Give seconds from 00:00 UTC, as ICARTT requires")
    # By the standard a time is a start, unless it is named otherwise.
    share = stamps.share_before(clock.name) or 0.0
    seconds, length = flight.numbers(clock), np.asarray(flight.interval)
    if share < 1 and (stop := icartt_columns.of_stop(flight.columns)):
        stated = (flight.numbers(stop) - seconds) / (1 - share)
        length = np.where(np.isnan(stated), length, stated)
    return stamps.span_around(stamps.later(flight.midnight, seconds), length, share)
