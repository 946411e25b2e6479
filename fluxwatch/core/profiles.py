"""How a source varies through the year, the week and the day, with its total kept."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fluxwatch.core.arrays import Floats, Ints, Times
from fluxwatch.core.windows import HOUR, Window

_MONDAY, _WEEK = np.datetime64("2001-01-01", "ms"), 7 * 24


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
    return np.arange(period, period + 1, dtype="M8[h]").astype("M8[ms]")
