"""The weather over a domain, instant by instant, from any number of files."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.netcdf import REPLACE
from fluxwatch.adapters.weather import quantities
from fluxwatch.adapters.weather.files import open_weather
from fluxwatch.adapters.weather.quantities import Quantity
from fluxwatch.adapters.weather.records import Record, absent, stamp
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.fields import Field, Weather
from fluxwatch.core.grid import Grid, rotate
from fluxwatch.core.windows import HOUR, seconds
from fluxwatch.errors import FluxwatchError, InputError

# A run can do without these, so a fault in one spoils no other field.
_DISPENSABLE = quantities.CONVECTIVE_RAIN, quantities.RAIN_SO_FAR, quantities.SUNLIGHT


def weather_times(path: Path) -> Times:
    """Return the instants at which one file holds any variable, sorted."""
    with ExitStack() as stack:
        return open_weather(path, stack).times


class WeatherArchive:
    """Open weather files, cropped to ``domain`` and a margin. Read them forwards for speed.

    Where a variable comes twice for an instant, the final version is used, then the shorter
    forecast, the one with more levels, and the path that sorts first; ``stand_ins`` come last.
    """

    def __init__(self, paths: Sequence[Path], domain: Grid, stand_ins: Sequence[Path] = ()) -> None:
        with ExitStack() as stack:
            files = [open_weather(path, stack) for path in (*sorted(paths), *stand_ins)]
            self._required = files[0].required if files else quantities.REQUIRED
            self._records: dict[np.datetime64, dict[Quantity, Record]] = {}
            for record in sorted((one for file in files for one in file.records), key=_preference):
                if record.quantity and not np.isnat(record.time):
                    self._records.setdefault(record.time, {}).setdefault(record.quantity, record)
            _require_one_source(one for file in files for one in file.records if one.quantity)
            sources = {one.grid: one.path for at in self._records.values() for one in at.values()}
            self._crops = {grid: Crop.around(domain, grid, path) for grid, path in sources.items()}
            self._stack = stack.pop_all()
        complete = sorted(time for time in self._records if not self.lacking(time))
        #: By file, why its convective rain could not be used.
        self.rain_faults: dict[Path, str] = {}
        #: The same for its sunlight.
        self.sunlight_faults: dict[Path, str] = {}
        #: The instants that have every required variable, sorted.
        self.times: Times = np.array(complete, "datetime64[ms]")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # The caller's exception is not passed on, or a file would be blamed for it.
        self._stack.close()

    def lacking(self, time: np.datetime64) -> list[str]:
        """Describe the required variables that are absent at an instant."""
        return absent(self._required, self._at(time))

    def read(self, time: np.datetime64) -> Weather:
        """Read and check the weather at one of ``times``."""
        if lacking := self.lacking(time):
            raise FluxwatchError(
                f"The weather at {stamp(time)} lacks {', '.join(lacking)}. Add files that hold it."
            )
        at = self._at(time)
        fields = {key: self._field(one, key) for key, one in at.items() if key not in _DISPENSABLE}
        if pressure := fields.pop(quantities.PRESSURE, None):
            sigma = pressure.values / fields[quantities.SURFACE_PRESSURE].values
            fields |= {
                key: replace(one, sigma=sigma) for key, one in fields.items() if key.on_levels
            }
        u, v = fields[quantities.EASTWARD_WIND], fields[quantities.NORTHWARD_WIND]
        if u.grid.projection is not None:
            east, north = rotate(u.values, v.values, u.grid.rotation)
            u, v = replace(u, values=east), replace(v, values=north)
        depth = fields.get(quantities.MIXING_DEPTH)
        sunlight, hours = _unless_faulty(self._sunlight, time, self.sunlight_faults) or (None, 0.0)
        return Weather(
            time=time.astype("datetime64[ms]"),
            eastward_wind=u,
            northward_wind=v,
            surface_pressure=fields[quantities.SURFACE_PRESSURE],
            temperature=fields.get(quantities.TEMPERATURE),
            humidity=fields.get(quantities.HUMIDITY),
            surface_temperature=fields.get(quantities.SURFACE_TEMPERATURE),
            # At a run's initial time WRF has not yet computed it, and writes zeros.
            mixing_depth=depth if depth and depth.values.any() else None,
            convective_rain=_unless_faulty(self._rain, time, self.rain_faults),
            sunlight=sunlight,
            sunlight_hours=hours,
        )

    def _rain(self, time: np.datetime64) -> Field | None:
        at = self._at(time)
        if rate := at.get(quantities.CONVECTIVE_RAIN):
            return self._field(rate, quantities.CONVECTIVE_RAIN)
        return self._rain_from_sum(total) if (total := at.get(quantities.RAIN_SO_FAR)) else None

    def _rain_from_sum(self, total: Record) -> Field | None:
        """Take the rate since the instant before; if that is of another run, since this began."""
        kind = quantities.RAIN_SO_FAR
        field, since = self._field(total, kind), total.since
        fallen = field.values
        if earlier := self._first_part(total, kind):
            since, fallen = earlier.time, fallen - self._field(earlier, kind).values
        if since is None:
            return None
        # A sum falls where WRF has emptied its bucket, and the hour's rain is then unknown.
        rate = np.maximum(fallen, 0) / max(seconds(total.time - since), 1.0)
        checked = _checked(replace(total, unit="kg m-2 s-1"), quantities.CONVECTIVE_RAIN, rate)
        return replace(field, values=checked)

    def _sunlight(self, time: np.datetime64) -> tuple[Field, float] | None:
        """Return the sunlight, and the hours up to ``time`` of which it is the mean."""
        kind = quantities.SUNLIGHT
        if (mean := self._at(time).get(kind)) is None:
            return None
        field = self._field(mean, kind)
        hours = 0.0 if mean.since is None else float((time - mean.since) / HOUR)
        if not (hours and (earlier := self._first_part(mean, kind))):
            return field, hours
        last = float((time - earlier.time) / HOUR)
        energy = hours * field.values - (hours - last) * self._field(earlier, kind).values
        # After sunset only the rounding of the two means is left, which has either sign.
        return replace(field, values=_checked(mean, kind, np.maximum(energy, 0) / last)), last

    def _first_part(self, whole: Record, quantity: Quantity) -> Record | None:
        """Return the same sum or mean as it stood at the instant before, in the same forecast."""
        before = self.times[self.times < whole.time]
        part = self._at(before[-1]).get(quantity) if before.size else None
        if part and (part.since, part.lead, part.grid) == (whole.since, whole.lead, whole.grid):
            return part
        return None

    def _at(self, time: np.datetime64) -> dict[Quantity, Record]:
        return self._records.get(time.astype("datetime64[ms]"), {})

    def _field(self, record: Record, quantity: Quantity) -> Field:
        crop = self._crops[record.grid]
        values = _checked(record, quantity, record.read(crop))
        if record.pressure is None:
            return Field(crop.grid, values)
        return Field(crop.grid, values, record.pressure.astype(np.float32)[:, None, None])


def _unless_faulty[T](
    read: Callable[[np.datetime64], T], time: np.datetime64, faults: dict[Path, str]
) -> T | None:
    """Read something at an instant, or else add the cause to ``faults``."""
    try:
        return read(time)
    except InputError as error:
        faults.setdefault(error.path, error.cause)
        return None


def _preference(record: Record) -> tuple[int, int, int]:
    return record.standing, record.lead, 0 if record.pressure is None else -record.pressure.size


def _require_one_source(records: Iterable[Record]) -> None:
    """Refuse to mix a projected grid, whose variables depend on each other, with any other."""
    sources = {one.grid if one.grid.projection else None: one.path for one in records}
    if len(sources) > 1:
        first, second, *_ = sources.values()
        cause = f"it is of another model or nest than {first}"
        raise InputError(second, cause, "Use either global weather or a single WRF domain")


def _checked(record: Record, quantity: Quantity, values: Floats) -> Floats:
    """Return the values in SI units, unless any is missing or implausible."""
    scale = quantity.scale(record.unit)
    if scale is None:
        cause = f"{record.name} is in the unknown unit {record.unit!r}"
        raise InputError(record.path, cause, f"Provide it in {quantity.unit}")
    if scale != 1.0:
        values *= scale
    subject = f"{record.name} at {stamp(record.time)}"
    (low, high), least, most = quantity.plausible, values.min(), values.max()
    if np.isnan(least):
        cause = f"{subject} is missing at {np.isnan(values).sum()} of {values.size} points"
        raise InputError(record.path, cause, REPLACE)
    if least < low or most > high:
        raise InputError(
            record.path,
            f"{subject} runs from {least:g} to {most:g} {quantity.unit}, "
            f"beyond the plausible {low:g} to {high:g}",
            "Check its unit, or download or copy the file again",
        )
    return values
