"""What ``inspect`` says of a weather file."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from fluxwatch.adapters.crop import Crop, extent
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.weather.files import NotWeatherError, open_weather
from fluxwatch.adapters.weather.quantities import OPTIONAL, REQUIRED, SURFACE_PRESSURE
from fluxwatch.adapters.weather.records import Contents, Record, UnusableError, absent, stamp
from fluxwatch.core.arrays import Floats

_MAIN_VARIABLE_ORDER = (SURFACE_PRESSURE, *REQUIRED, *OPTIONAL)


def summarise(path: Path) -> Summary | None:
    """Describe a file of weather. Return None for any other, and refuse a damaged one."""
    with ExitStack() as stack:
        try:
            contents = open_weather(path, stack)
        except NotWeatherError:
            return None
        except UnusableError as error:
            problems = [f"{error.cause}. {error.advice}"]
            return Summary(error.product, 0, {}, None, "", {"problems": problems})
        return _describe(contents)


def _describe(contents: Contents) -> Summary:
    # ERA5 calls both the geopotential of its levels and that of the ground z.
    on_levels = {record.name for record in contents.records if record.pressure is not None}
    variables = defaultdict(list)
    for record in contents.records:
        clash = record.pressure is None and record.name in on_levels
        variables[f"{record.name} (surface)" if clash else record.name].append(record)
    tallies = {name: _tally(contents.product, records) for name, records in variables.items()}
    names = {records[0].quantity: name for name, records in variables.items()}
    main = next((names[one] for one in _MAIN_VARIABLE_ORDER if one in names), next(iter(tallies)))
    grid, times = variables[main][0].grid, contents.times
    levels = {
        float(level) / 100
        for record in contents.records
        if record.pressure is not None
        for level in record.pressure
    }
    details = {
        "variable": main,
        "variables": {name: {"mean": one.mean, "unit": one.unit} for name, one in tallies.items()},
        "times": times.size,
        "first_time": stamp(times[0]) if times.size else None,
        "last_time": stamp(times[-1]) if times.size else None,
        "levels": max(_level_count(records[0]) for records in variables.values()),
        "pressure_levels_hpa": sorted(levels, reverse=True),
        "rows": grid.shape[0],
        "columns": grid.shape[1],
        "extent": extent(grid),
        "lacks": absent(contents.required, names),
        "lacks_optional": absent(OPTIONAL, names),
        "problems": [
            f"{name}: {count} values rejected ({reason.replace('_', ' ')})"
            for name, tally in tallies.items()
            if variables[name][0].quantity
            for reason, count in tally.rejected.items()
        ],
    }
    return replace(tallies[main], details=details)


def _values(record: Record) -> Floats:
    return record.read(Crop.whole(record.grid))


def _level_count(record: Record) -> int:
    if record.pressure is not None:
        return record.pressure.size
    return len(_values(record)) if record.quantity and record.quantity.on_levels else 0


def _tally(product: str, records: Sequence[Record]) -> Summary:
    """Count and average one variable's values, by the checks that a run would apply."""
    quantity, unit = records[0].quantity, records[0].unit
    low, high = quantity.plausible if quantity else (-np.inf, np.inf)
    rejected: Counter[str] = Counter()
    kept, total = 0, 0.0
    for record in records:
        values = _values(record)
        scale = quantity.scale(record.unit) if quantity else 1.0
        if scale is None:
            rejected["unknown_unit"] += values.size
            continue
        present = values[np.isfinite(values)].astype(np.float64) * scale
        good = present[(present >= low) & (present <= high)]
        rejected.update(missing=values.size - present.size, implausible=present.size - good.size)
        kept += good.size
        total += float(good.sum())
    mean = total / kept if kept else None
    return Summary(product, kept, dict(+rejected), mean, quantity.unit if quantity else unit)
