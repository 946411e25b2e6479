"""What the reader of each network hands on, and the checks that its values pass."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fluxwatch.adapters.monitors.sensors import sensors_of, series_faults
from fluxwatch.adapters.sifting import is_plausible, sift_dated
from fluxwatch.core.arrays import Bools
from fluxwatch.core.grid import wrap_longitude
from fluxwatch.core.monitors import measurement_error
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.units import CO, NO2, O3, Species

GASES = NO2, O3, CO


@dataclass(frozen=True)
class Values:
    """A file's values of one gas."""

    #: site, sensor, lon, lat, start, end, value (as written), unit, and scale (that in mol/mol)
    rows: pd.DataFrame
    #: The faults that only this format has, in the order in which they are counted.
    faults: Mapping[str, Bools]


@dataclass(frozen=True)
class Sheet:
    """A file that has been parsed."""

    format: str
    dataset: str
    size: int  # the values of all kinds, broken rows among them
    gases: Sequence[Species]
    values: Callable[[Species], Values]  # for one of ``gases``
    broken: int
    has_positions: bool  # or takes them from a list
    details: Mapping[str, object] = field(default_factory=dict)  # for ``inspect``


def screened(sheet: Sheet, species: Species, height: float) -> Reading:
    """Keep a gas's sound values; count and date each of the others under its first fault."""
    reading = Reading(Observations.none(), +Counter(broken_row=sheet.broken))
    if species in sheet.gases:
        reading.kept = _sound(sheet.dataset, sheet.values(species), species, height, reading)
    others = sheet.size - len(reading.kept) - reading.rejected.total()
    reading.rejected += Counter(other_species=others)
    return reading


def _sound(
    dataset: str, values: Values, species: Species, height: float, into: Reading
) -> Observations:
    rows = values.rows
    start, end = (rows[name].to_numpy("datetime64[ms]") for name in ("start", "end"))
    written, lon, lat = (rows[name].to_numpy(np.float64) for name in ("value", "lon", "lat"))
    is_missing = ~(written > -99)
    value = np.where(is_missing, np.nan, written * rows["scale"].to_numpy())
    is_placed = (lon >= -180) & (lon <= 360) & (np.abs(lat) <= 90) & ((lon != 0) | (lat != 0))
    faults = {
        **values.faults,
        "no_value": is_missing,
        "bad_value": np.isinf(written),
        "unknown_unit": np.isnan(value),
        "bad_time": ~(start <= end),
        "no_position": ~is_placed,
        **series_faults(sensors_of(rows, "site", "sensor", "unit"), end, value, species),
        "implausible_value": ~is_plausible(value, species),
    }
    # A station may report a gas twice, in two units. Of two rows, the later may be a revision.
    is_sound, is_repeated = ~np.any(list(faults.values()), axis=0), np.zeros(len(rows), bool)
    is_repeated[is_sound] = rows[is_sound].duplicated(["site", "start", "end"], keep="last")
    keep = sift_dated(start + (end - start) / 2, faults | {"repeated": is_repeated}, into)
    return Observations.at_points(
        dataset=np.full(keep.sum(), dataset),
        site=rows["site"][keep].to_numpy(np.str_),
        lon=wrap_longitude(lon[keep]),
        lat=lat[keep],
        height=np.full(keep.sum(), height),
        start=start[keep],
        end=end[keep],
        value=value[keep],
        error=measurement_error(value[keep], species),
    )
