"""Any number of days taken together. Members are summed first, and only then reduced."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Platform
from fluxwatch.core.sources import Sources
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.inversion.fit import Fate
from fluxwatch.products.estimate import Estimate, error_reduction, physical_interval
from fluxwatch.products.record import DayRecord, DayTotal
from fluxwatch.products.regions import Regions
from fluxwatch.products.totals import Sums


@dataclass(frozen=True)
class Version:
    """What a period keeps of one day's product."""

    day: date
    number: int
    status: str
    record: DayRecord
    settings: dict[str, Any]


@dataclass(frozen=True)
class Maps:
    """A period's means, ``[y, x]``."""

    prior: Floats  # kg m-2 s-1
    posterior: Floats
    error_reduction: Floats


def day_total(
    day: date, gas: str, estimate: Estimate, region: str, area: Floats, record: DayRecord
) -> DayTotal:
    """Sum one region's ``area[y, x]`` in m2 over all sectors."""
    sources, weights = estimate.sources, area / TG_PER_YEAR
    prior, sinks = (
        float((sources.total(flux) * weights).sum()) for flux in (sources.inventory, sources.fixed)
    )
    by_group = (sources.by_group() * weights).astype(np.float32)
    by_row = np.einsum("gyx,gyxm->gym", by_group, estimate.factors)
    members = by_row.sum(axis=(0, 1), dtype=np.float64) + sinks
    lower, upper = physical_interval(members, np.asarray(sinks))
    fit = record.fit[gas]
    return DayTotal(
        day=day,
        species=gas,
        region=region,
        prior=prior,
        posterior=members.mean(),
        lower=lower,
        upper=upper,
        assimilated=sum(
            one.count for kind, one in fit.items() if kind not in ("withheld", "compared")
        ),
        fit=fit,
        alerts=[alert for alert in record.alerts if alert.species == gas],
    )


class Period:
    """One gas's. Add the days in order, and then ask for the results.

    Fluxes are linear in the factors. So over a spell of days with one inventory only the factors
    are added up, and the far slower sums over regions and sectors are made once.
    """

    def __init__(self, grid: Grid, regions: Regions, gas: str) -> None:
        self.grid, self.regions, self.focus, self.gas = grid, regions, regions.focus, gas
        self.versions: list[Version] = []
        self.series: list[DayTotal] = []
        self.measurements = np.zeros(grid.shape)  # the satellite's that were used, in each cell
        self._samples: list[pd.DataFrame] = []
        self._sources: Sources | None = None
        self._factors: list[Floats] = []  # the spell's sums, in the order of an ``Estimate``
        self._days: list[int] = []  # in each spell
        self._sums: list[Sums] = []
        self._fluxes: list[Floats | float] = [0.0] * 3  # inventory, posterior and yardstick

    def add(self, version: Version, estimate: Estimate, points: pd.DataFrame) -> None:
        """Add a day, with its observations as ``read_points`` gives them."""
        cases = estimate.factors, estimate.prior_factors, estimate.yardstick
        if self._sources is not None and self._sources.equals(estimate.sources):
            for total, factors in zip(self._factors, cases, strict=True):
                total += factors
            self._days[-1] += 1
        else:
            self._end_spell()
            self._sources, self._factors = estimate.sources, [one.copy("K") for one in cases]
            self._days.append(1)
        self.versions.append(version)
        focus = self.focus, self.regions.areas[self.focus]
        self.series.append(day_total(version.day, self.gas, estimate, *focus, version.record))

        is_satellite = points["platform"] == Platform.SATELLITE
        used = points[is_satellite & (points["fate"] == Fate.ASSIMILATED)]
        self.measurements += self.grid.tally(*used[["lon", "lat", "count"]].to_numpy(float).T)
        self._samples.append(points[~is_satellite])

    @cached_property
    def sums(self) -> Sums:
        """Each member's mean rate over the days."""
        self._end_spell()
        return Sums.mean(self._sums, self._days)

    @cached_property
    def maps(self) -> Maps:
        """The mean maps."""
        self._end_spell()
        prior, posterior, yardstick = (np.asarray(one) / sum(self._days) for one in self._fluxes)
        return Maps(prior, posterior.mean(axis=-1), error_reduction(posterior, yardstick))

    @cached_property
    def samples(self) -> pd.DataFrame:
        """All observations but the satellites'."""
        return pd.concat([one for one in self._samples if len(one)] or self._samples[:1])

    def _end_spell(self) -> None:
        if (sources := self._sources) is None:
            return
        days = self._days[-1]
        mean = Estimate(sources, *(total / days for total in self._factors))
        self._sums.append(Sums.of(mean, self.regions.areas))
        fluxes = (
            sources.total(sources.inventory),
            *map(sources.flux, (mean.factors, mean.yardstick)),
        )
        self._fluxes = [old + days * new for old, new in zip(self._fluxes, fluxes, strict=True)]
        self._sources, self._factors = None, []
