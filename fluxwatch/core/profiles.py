"""How a source varies through the year, the week and the day, with its total kept."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fluxwatch.core import activities
from fluxwatch.core.arrays import Floats, Ints, Times
from fluxwatch.core.windows import HOUR, Window, following

_MONDAY, _WEEK = np.datetime64("2001-01-01", "ms"), 7 * 24

# TNO's weights for air pollutants (Denier van der Gon et al. 2011), from Monday and from midnight.
_WORKING_WEEK = (1.08,) * 5 + (0.8,) * 2
_TRAFFIC = (1.02, 1.06, 1.08, 1.10, 1.14, 0.81, 0.79), (
    0.19, 0.09, 0.06, 0.05, 0.09, 0.22, 0.86, 1.84, 1.86, 1.41, 1.24, 1.20,
    1.32, 1.44, 1.45, 1.59, 2.03, 2.08, 1.51, 1.06, 0.74, 0.62, 0.61, 0.44,
)  # fmt: skip
_USUAL = {
    activities.POWER: ((1.06,) * 5 + (0.85,) * 2, (
        0.79, 0.72, 0.72, 0.71, 0.74, 0.80, 0.92, 1.08, 1.19, 1.22, 1.21, 1.21,
        1.17, 1.15, 1.14, 1.13, 1.10, 1.07, 1.04, 1.02, 1.02, 1.01, 0.96, 0.88,
    )),
    activities.INDUSTRY: (_WORKING_WEEK, (
        0.75, 0.75, 0.78, 0.82, 0.88, 0.95, 1.02, 1.09, 1.16, 1.22, 1.28, 1.30,
        1.22, 1.24, 1.25, 1.16, 1.08, 1.01, 0.95, 0.90, 0.85, 0.81, 0.78, 0.75,
    )),
    activities.RESIDENTIAL: (_WORKING_WEEK, (
        0.38, 0.36, 0.36, 0.36, 0.37, 0.50, 1.19, 1.53, 1.57, 1.56, 1.35, 1.16,
        1.07, 1.06, 1.00, 0.98, 0.99, 1.12, 1.41, 1.52, 1.39, 1.35, 1.00, 0.42,
    )),
    activities.SOLVENTS: ((1.2,) * 5 + (0.5,) * 2, (
        0.50, 0.35, 0.20, 0.10, 0.10, 0.20, 0.75, 1.25, 1.40, 1.50, 1.50, 1.50,
        1.50, 1.50, 1.50, 1.50, 1.50, 1.40, 1.25, 1.10, 1.00, 0.90, 0.80, 0.70,
    )),
    activities.ROADS: _TRAFFIC,
    activities.TRANSPORT: _TRAFFIC,
    activities.OFF_ROAD: ((1.0,) * 7, _TRAFFIC[1]),
}  # fmt: skip
_MAIN = activities.POWER, activities.INDUSTRY, activities.RESIDENTIAL, activities.ROADS


def usual_week(sector: str) -> tuple[Floats, Floats] | None:
    """Return the weights of a pollutant's weekdays and hours, unless its sector is steady.

    A total has the mean of the main sectors'.
    """
    activity = activities.activity_of(sector)
    names = _MAIN if activity == activities.EVERYTHING else (activity,)
    if not (found := [_USUAL[name] for name in names if name in _USUAL]):
        return None
    weekdays, hours = (np.mean(weights, axis=0) for weights in zip(*found, strict=True))
    return weekdays, hours


@dataclass(frozen=True)
class Profile:
    """Weights in local time; only their ratios count."""

    week: Floats  # [month, weekday from Monday, hour]
    months: Floats | None = None  # each month's share of the year's total
    zone: str | None = None  # without one, each longitude keeps the whole hour nearest to its sun
    by_cell: Floats | None = None  # further weights [weekday, hour, y, x], in UTC

    def factors(self, day: Window, lon: Floats) -> Floats:
        """Return what multiplies the mean flux in each hour of a day, ``[hour, *lon.shape]``.

        They average one over each UTC month, or with ``months`` over each year, at every place.
        """
        offsets, which = np.unique(np.rint(lon / 15) * (not self.zone), return_inverse=True)
        hours = np.arange(day.start, day.end, HOUR)
        by_offset = np.empty((hours.size, offsets.size))
        for month in np.unique(months := hours.astype("datetime64[M]")):
            inside, whole = months == month, _hours_of(month)
            mean = self._weights(whole, offsets).mean(axis=0)
            by_offset[inside] = self._weights(hours[inside], offsets) / mean
            if self.months is not None:
                share = self.months[month.astype(int) % 12] / self.months.sum()
                by_offset[inside] *= share * _hours_of(month.astype("M8[Y]")).size / whole.size
        factors = by_offset[:, which.reshape(lon.shape)]
        if self.by_cell is not None:
            week = self.by_cell.reshape(_WEEK, *lon.shape)
            for month in np.unique(months):
                counts = np.bincount(_hour_of_week(_hours_of(month)), minlength=_WEEK)
                mean = np.einsum("h,hyx->yx", counts / counts.sum(), week)
                factors[months == month] *= week[_hour_of_week(hours[months == month])] / mean
        return factors

    def _weights(self, hours: Times, offsets: Floats) -> Floats:
        """Look up the middle of each hour, ``[hour, offset]``."""
        middles = (hours[:, None] + (offsets + 0.5) * HOUR).ravel()
        local = pd.DatetimeIndex(middles, tz="UTC").tz_convert(self.zone or "UTC")
        weights: Floats = self.week[local.month - 1, local.day_of_week, local.hour]
        return weights.reshape(hours.size, -1)


def _hour_of_week(hours: Times) -> Ints:
    return np.asarray((hours - _MONDAY) // HOUR % _WEEK)


def _hours_of(period: np.datetime64) -> Times:
    return np.arange(period, following(period), dtype="M8[h]").astype("M8[ms]")
