"""The user's own table of measurements at stations."""

from collections.abc import Iterable
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from fluxwatch.adapters import cells
from fluxwatch.adapters.gases import of_gases
from fluxwatch.adapters.monitors import SHOWN_CELSIUS, SHOWN_NOTE
from fluxwatch.adapters.monitors.sensors import sensors_of, series_faults
from fluxwatch.adapters.readings import summarise_reading
from fluxwatch.adapters.sifting import can_vanish, is_plausible, sift_dated
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.tables import Columns, is_named_as_table, read_table
from fluxwatch.config import StationSettings
from fluxwatch.core.arrays import Bools, Floats, Labels
from fluxwatch.core.grid import wrap_longitude
from fluxwatch.core.monitors import MONITORED
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.units import DAY, Species
from fluxwatch.errors import InputError, SettingsError

DATASET = "stations"
_COLUMNS = Columns(
    required=("site", "lon", "lat", "time", "species", "value", "unit"),
    optional=("height", "altitude", "uncertainty", "duration", "group", "date"),
    even=("time", "unit"),
)
_SECTION = "observations.stations"
_CLOCK_ONLY = r"\s*\d\d?:\d\d"
_MAX_HEIGHT = 40_000.0  # m; balloons reach no higher
_MAX_DURATION = 366 * DAY
# Marks of a missing number that, read as ppb, would pass for a plume.
_NINES = (999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 99999.99, 999999)


def read_stations(path: Path, settings: StationSettings, species: Species) -> Reading:
    """Read one observation from each sound row, and count every other under its first fault."""
    return read_table_gases(path, [species], settings)[0]


def read_table_gases(
    path: Path, gases: Iterable[Species], settings: StationSettings
) -> list[Reading]:
    """Do so for several gases, parsing the file once."""
    with cells.settled_by_settings(path):
        table = read_table(path, _COLUMNS)
        return [_read(path, table, settings, species) for species in gases]


def summarise(path: Path) -> Summary | None:
    """Say what is kept of a station table; return None if it is none, nor named as a table."""
    try:
        table = read_table(path, _COLUMNS)
    except InputError:
        if is_named_as_table(path):
            raise
        return None
    gases = cells.gases_named(table["species"])
    return of_gases({species.name: _summary(path, table, species) for species in gases})


def _summary(path: Path, table: pd.DataFrame, species: Species) -> Summary:
    settings = StationSettings(time_zone="UTC", reference_celsius=SHOWN_CELSIUS)
    try:
        reading = _read(path, table, settings, species)
    except cells.AmbiguousCellError as error:
        problem = f"{error}. A run needs you to set {_SECTION}.{error.setting}"
        return Summary(
            "station table",
            0,
            {"ambiguous": len(table)},
            None,
            species.unit,
            {"problems": [problem]},
        )
    details: dict[str, object] = {"sites": len(np.unique(reading.kept.site))}
    if cells.times(_time_cells(table), None)[1].any():
        details["time_zone"] = (
            f"times with no offset were read as UTC; a run needs {_SECTION}.time_zone"
        )
    if cells.scales(table["unit"][cells.names_gas(table["species"], species)], species, 0)[1].any():
        details["reference"] = SHOWN_NOTE
    return summarise_reading("station table", reading, species, details)


def _read(path: Path, table: pd.DataFrame, settings: StationSettings, species: Species) -> Reading:
    reading = Reading(Observations.none())
    amounts = ["value", "height", "altitude", "uncertainty"]
    style = cells.NumberStyle.of(table, amounts, settings.decimal_mark)
    value = _measured(table["value"], style)
    start, is_local = cells.times(_time_cells(table), settings.date_order)
    if is_local.any():
        start = start.copy()
        start[is_local] = cells.from_zone(start[is_local], ZoneInfo(settings.time_zone or "UTC"))
    faults = {
        "broken_row": np.asarray(table.isna().all(axis="columns")),
        "other_species": ~cells.names_gas(table["species"], species),
        "no_value": np.isnan(value) if can_vanish(species) else ~(value > 0),
        "bad_value": np.isinf(value),
        "no_unit": np.asarray(cells.labels(table["unit"]) == ""),
    }
    keep = sift_dated(start, faults, reading)
    # Only these rows' units and zones can refuse the file: another gas may have other units.
    table, start = table[keep], start[keep]
    if settings.time_zone is None and is_local[keep].any():
        raise SettingsError(
            f"{path} has times with no UTC offset. "
            f'Set {_SECTION}.time_zone, such as "UTC" or "Asia/Almaty".'
        )
    if start.size and np.isnat(start).all() and not is_local[keep].any():
        first = f"{table.index.name} {table.index[0]} has {table['time'].iloc[0]!r}"
        raise InputError(path, f"no time can be read: {first}", "Write them as 2024-06-01 09:00")

    if start.size and _has_only_days(table):
        advice = "Add the time of day, or a duration if they are daily means"
        raise InputError(path, "its times are only dates", advice)

    scale, is_mass = _scales(path, table["unit"], species, settings.reference_celsius)
    height = _measured(table["height"], style)
    rows = pd.DataFrame(
        {
            "group": cells.labels(table["group"]),
            "site": cells.labels(table["site"]),
            "lon": cells.numbers(table["lon"], style, is_small=True),
            "lat": cells.numbers(table["lat"], style, is_small=True),
            "height": np.where(np.isnan(height), settings.default_height_m, height),
            "altitude": _measured(table["altitude"], style),
            "start": start,
            "duration": np.nan_to_num(cells.durations(table["duration"], style), posinf=np.inf),
            "value": value[keep] * scale,
            # Archives mark an unknown uncertainty with a negative number.
            "error": np.fmax(_measured(table["uncertainty"], style), 0) * scale,
        },
        copy=False,
    )
    faults = _row_faults(rows, species, is_mass)
    is_off = faults["implausible_value"] | faults.get("wrong_unit", False)
    _require_plausible(path, table, is_off, species)
    reading.kept = _observations(rows[sift_dated(start, faults, reading)])
    return reading


def _has_only_days(table: pd.DataFrame) -> bool:
    if pd.api.types.is_datetime64_any_dtype(table["time"]) or table["duration"].notna().any():
        return False
    return bool(cells.labels(table["time"]).categories.str.fullmatch(r"\d+(?:[-/.]\d+){2}").all())


def _time_cells(table: pd.DataFrame) -> pd.Series:
    """Return the times, joined to the dates where those have a column of their own."""
    if table["date"].isna().all() or not table["time"].astype(str).str.match(_CLOCK_ONLY).any():
        return table["time"]
    days = table["date"].astype("string").str.strip().str.removesuffix(" 00:00:00")
    return (days + " " + table["time"].astype("string").str.strip()).rename("time")


def _measured(column: pd.Series, style: cells.NumberStyle) -> Floats:
    """Read numbers that cannot be far below zero, with NaN for the usual fill values."""
    numbers = cells.numbers(column, style)
    is_fill = (numbers <= -99) | (numbers >= 1e20) | np.isin(numbers, _NINES)
    # Single precision does not hold the decimals exactly.
    is_fill |= np.isin(numbers, np.array(_NINES, dtype=np.float32))
    return np.where(is_fill & np.isfinite(numbers), np.nan, numbers)


def _scales(
    path: Path, column: pd.Series, species: Species, celsius: float | None
) -> tuple[Floats, Bools]:
    """Return each row's unit in mol/mol, and whether it is one of mass."""
    scales, is_mass = cells.scales(column, species, celsius)
    if np.isnan(scales).any():
        first = np.isnan(scales).argmax()
        unit = cells.labels(column)[first]
        cause = f"{column.index.name} {column.index[first]} has the unknown unit {unit!r}"
        masses = ", or masses in ug/m3 or mg/m3" * (species in MONITORED)
        raise InputError(path, cause, f"Give dry-air mole fractions in ppb, ppm or mol/mol{masses}")
    return scales, is_mass


def _row_faults(rows: pd.DataFrame, species: Species, is_mass: Bools) -> dict[str, Bools]:
    value, of_series = rows["value"].to_numpy(), {}
    if species in MONITORED:
        sensor, start = sensors_of(rows, "site", "group", "height"), rows["start"].to_numpy()
        of_series = series_faults(sensor, start, value, species, is_routine=is_mass)
    faults = {
        "no_site": rows["site"] == "",
        "bad_position": ~(rows["lon"].between(-180, 360) & rows["lat"].between(-90, 90)),
        "bad_height": ~rows["height"].between(0, _MAX_HEIGHT) | (rows["altitude"] > _MAX_HEIGHT),
        "bad_time": rows["start"].isna(),
        "bad_duration": ~rows["duration"].between(0, _MAX_DURATION),
        "bad_uncertainty": np.isinf(rows["error"]),
        **of_series,
        "implausible_value": ~is_plausible(value, species),
        "duplicate": rows.duplicated(),
    }
    return {reason: np.asarray(fault) for reason, fault in faults.items()}


def _require_plausible(
    path: Path, table: pd.DataFrame, implausible: Bools, species: Species
) -> None:
    if 2 * implausible.sum() > implausible.size:
        row = table.iloc[implausible.argmax()]
        low, high = (bound / species.scale for bound in species.plausible)
        cause = (
            f"most values are implausible for their unit: {table.index.name} {row.name} has "
            f"{row['value']} {row['unit']}, and {species.long_name} lies between {low:g} and "
            f"{high:g} {species.unit}"
        )
        cause += ", seldom near zero for long" * can_vanish(species)
        raise InputError(path, cause, "Correct the unit column")


def _observations(rows: pd.DataFrame) -> Observations:
    start = rows["start"].to_numpy("datetime64[ms]")
    datasets = rows["group"].cat.rename_categories(lambda g: f"{DATASET}/{g}" if g else DATASET)
    return Observations.at_points(
        dataset=_spelled_out(datasets),
        site=_spelled_out(rows["site"]),
        lon=wrap_longitude(rows["lon"].to_numpy()),
        lat=rows["lat"].to_numpy(),
        height=rows["height"].to_numpy(),
        altitude=rows["altitude"].to_numpy(),
        start=start,
        end=start + np.rint(1000 * rows["duration"].to_numpy()).astype("timedelta64[ms]"),
        value=rows["value"].to_numpy(),
        error=rows["error"].to_numpy(),
    )


def _spelled_out(column: pd.Series) -> Labels:
    return np.array(column.cat.categories.to_list(), dtype=np.str_).take(
        np.asarray(column.cat.codes)
    )
