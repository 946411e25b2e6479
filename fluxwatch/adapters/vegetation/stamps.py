"""Which of some dated maps serve a day, and with what weights."""

from bisect import bisect_left
from collections.abc import Mapping
from datetime import date

import numpy as np

from fluxwatch.adapters.inventory import calendar
from fluxwatch.core.arrays import Floats

_LONGEST_GAP = 62  # days between stamps, beyond which a straight line would miss a season
_REACH = 8  # days beyond the first or last stamp for which it holds: one composite's length


def blend[T](shares: dict[T, float], maps: Mapping[T, Floats]) -> Floats:
    """Return in each cell the weighted mean of those layers that have a value there."""
    values = np.ma.masked_invalid([maps[layer] for layer in shares])
    return np.asarray(np.ma.filled(np.ma.average(values, 0, list(shares.values())), np.nan))


def nearest[T](layers: dict[date | None, T], day: date) -> dict[T, float]:
    """Choose among maps that hold for a year: that of the nearest year, and then day."""

    def remoteness(other: date | None) -> tuple[int, int]:
        return (abs(other.year - day.year), abs((other - day).days)) if other else (0, 0)

    return {layers[min(layers, key=remoteness)]: 1.0}


def around[T](
    layers: dict[date | None, T], day: date, notes: list[str], kind: str
) -> dict[T, float]:
    """Return the layers between which a day lies, or its stand-in, and each one's weight."""
    if not (stamps := list(filter(None, layers))):
        return {layers[None]: 1.0}
    same_days = calendar.same_days(day, range(stamps[0].year - 1, stamps[-1].year + 2))
    choices = (*same_days, calendar.nearest_in_season(day, stamps))
    stand_in, weights = next((one, found) for one in choices if (found := _weights(stamps, one)))
    if stand_in != day:
        notes.append(f"The {kind} maps do not cover {day}; those for {stand_in} were used.")
    return {layers[stamp]: weight for stamp, weight in weights.items()}


def _weights(stamps: list[date], day: date) -> dict[date, float]:
    """Return the weights of the stamps that serve a day, if there are any."""
    after = bisect_left(stamps, day)
    near = stamps[max(after - 1, 0) : after + 1]
    if day not in near and 0 < (gap := (near[-1] - near[0]).days) <= _LONGEST_GAP:
        return {stamp: 1 - abs((stamp - day).days) / gap for stamp in near}
    closest = min(near, key=lambda stamp: abs(stamp - day))
    return {closest: 1.0} if abs((closest - day).days) <= _REACH else {}
