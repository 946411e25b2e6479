"""The faults that only a sensor's series shows."""

import numpy as np
import pandas as pd

from fluxwatch.adapters.sifting import is_plausible
from fluxwatch.core.arrays import Bools, Floats, Ints, Times
from fluxwatch.core.units import CO, PPB, Species
from fluxwatch.core.windows import HOUR

# Ozone can be zero for all of a winter's night, and a day's file may lack some hours.
_STUCK_HOURS, _STUCK_READINGS = 18, 12
# CO comes in steps of about 100 ppb, so in clean air a sound sensor can stay on one for days.
_COARSE_CO, _COARSE_HOURS = 1500 * PPB, 7 * 24
_TOO_FAINT, _FAINT_READINGS = 0.2 * PPB, 6  # a town's air, with mg or ppm taken for ug or ppb


def series_faults(
    sensor: Ints, time: Times, value: Floats, species: Species, is_routine: Bools | bool = True
) -> dict[str, Bools]:
    """Flag the readings, in mol/mol, of sensors that are stuck or have the wrong unit.

    Only an instrument that ``is_routine`` cannot truly measure the traces of remote air.
    """
    known = np.flatnonzero(np.isfinite(value) & ~np.isnat(time))
    order = known[np.lexsort((time[known], sensor[known]))]
    is_new = (np.diff(value[order], prepend=np.nan) != 0) | (
        np.diff(sensor[order], prepend=-1) != 0
    )
    first, run = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    readings, hours = np.bincount(run), np.zeros(value.size)
    lasted = (time[order][first + readings - 1] - time[order][first]) / HOUR + 1
    hours[order] = np.where(readings >= _STUCK_READINGS, lasted, 0)[run]
    is_coarse = (species == CO) & (value < _COARSE_CO)

    def total(which: Bools) -> Floats:
        return np.asarray(np.bincount(sensor, which)[sensor])

    is_positive = np.isfinite(value) & (value > 0)
    positive = total(is_positive)
    is_off = 2 * total(is_positive & ~is_plausible(value, species)) > positive
    is_faint = (positive >= _FAINT_READINGS) & (total(value >= _TOO_FAINT) == 0) & is_routine
    return {
        "all_zero": (hours >= _STUCK_HOURS) & (value == 0),
        "wrong_unit": is_off | is_faint,
        "stuck": hours >= np.where(is_coarse, _COARSE_HOURS, _STUCK_HOURS),
    }


def sensors_of(rows: pd.DataFrame, *names: str) -> Ints:
    """Return a number for each of the series that some columns tell apart."""
    return np.asarray(rows.groupby(list(names), dropna=False, observed=True, sort=False).ngroup())
