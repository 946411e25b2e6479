"""What ObsPack, NOAA's event files and WDCGG share: a table of samples under ObsPack's names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters.observations.scales import METRES, gas_scale, scale_among
from fluxwatch.core.arrays import Bools, Floats, Ints, Labels, Times
from fluxwatch.core.observations import Observations

REQUIRED = ("value", "latitude", "longitude")
NUMBERS = (*REQUIRED, "value_unc", "altitude", "elevation", "intake_height")
CLOCK = ("year", "month", "day", "hour", "minute", "second")
_AIRBORNE = ("aircraft", "aircore", "balloon")
_USUAL_INLET = 10.0  # m, for a station that states none


@dataclass(frozen=True)
class Samples:
    """Rows, with the attributes of the file and, as ``value:units``, of its columns."""

    path: Path
    table: pd.DataFrame
    attributes: Mapping[str, str]

    def says(self, *keys: str) -> str:
        """Return the first of some attributes that is not empty."""
        return next(filter(None, map(self.attributes.get, keys)), "")

    def numbers(self, name: str) -> Floats:
        """Return a column, or NaN if there is none.

        Files hold other fill values than they declare, so all the usual ones become NaN. That
        leaves -9 and -99.99, which are sound as a longitude.
        """
        if name not in self.table:
            return np.full(len(self.table), np.nan)
        values = self.table[name].to_numpy(np.float64)
        return np.where((values > -999) & (values < 1e20), values, np.nan)

    def labels(self, name: str) -> Labels:
        """Return a column of text."""
        codes, words = pd.factorize(self.table[name], use_na_sentinel=False)
        return np.asarray(np.array(list(words), dtype=np.str_)[codes])

    def identities(self, *names: str) -> Ints:
        """Give rows the same number if they agree in those of some columns that there are."""
        if not (present := [name for name in names if name in self.table]):
            return np.arange(len(self.table))
        return np.asarray(self.table.groupby(present, dropna=False, observed=True).ngroup())

    def failed_at_noaa(self, name: str) -> Bools:
        """Read NOAA's flags of three characters, of which only the first rejects a sample."""
        flags = self.labels(name)
        return np.asarray((np.char.str_len(flags) == 3) & ~np.char.startswith(flags, "."))

    def observations(
        self, dataset: str, site: Labels, span: tuple[Times, Times], project: str
    ) -> Observations:
        """Make an observation of each row. ``project`` is such as ``aircraft-flask``."""
        unit, size = self.says("value:units"), len(self.table)
        scale = gas_scale(self.path, "value", unit, self.says("value:long_name"))
        error = self.numbers("value_unc")
        if (error > 0).any():
            error = error * gas_scale(self.path, "value_unc", self.says("value_unc:units") or unit)
        value = self.numbers("value")
        is_airborne = any(word in project.lower() for word in _AIRBORNE)
        height, altitude = self._heights(is_airborne)
        rows = Observations.at_points(
            dataset=np.full(size, dataset),
            site=site,
            lon=self.numbers("longitude"),
            lat=self.numbers("latitude"),
            height=height,
            altitude=altitude,
            start=span[0],
            end=span[1],
            value=np.where(value > -9, value * scale, np.nan),
            error=error,
        )
        return replace(rows, assimilate=np.full(size, not is_airborne))

    def _heights(self, is_airborne: bool) -> tuple[Floats, Floats]:
        """Return the inlet above the ground and above the sea, each from the other if need be."""
        inlet, ground, altitude = map(self._metres, ("intake_height", "elevation", "altitude"))
        inlet = np.where(inlet >= 0, inlet, np.nan)
        altitude = np.where(np.isnan(altitude), ground + inlet, altitude)
        if is_airborne:
            return np.full(altitude.size, np.inf), altitude
        inlet = np.where(np.isnan(inlet), np.maximum(altitude - ground, 0), inlet)
        inlet = np.where(np.isnan(inlet), _USUAL_INLET, inlet)
        return inlet, np.where(np.isnan(altitude), ground + inlet, altitude)

    def _metres(self, name: str) -> Floats:
        values = self.numbers(name)
        # All three formats define these columns in metres, and not all repeat it.
        scale = scale_among(self.path, name, self.says(f"{name}:units") or "m", METRES)
        return np.where(np.isclose(values, -99.99), np.nan, values * scale)
