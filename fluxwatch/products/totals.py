"""``totals.csv``: emissions by region and sector."""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.sources import RESPIRATION, UNLISTED, UPTAKE
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.products.estimate import Estimate, error_reduction, member_totals, physical_interval
from fluxwatch.products.tables import write_table

DOMAIN, ALL_SECTORS = "domain", "all"
#: The row for uptake and respiration together.
BIOSPHERE = "biosphere"
_DECIDERS = "inventory", "both", "observations"
#: The least error reduction that counts.
CONSTRAINED = 0.15
# Errors down by 29 % halve the variance: beyond that, observations outweigh the inventory.
_OBSERVATIONS = 1 - 0.5**0.5


@dataclass(frozen=True)
class Total:
    """One row of the table. Rates are in Tg a year, and bounds are of the 90 % interval."""

    region: str
    sector: str
    prior: float
    prior_lower: float
    prior_upper: float
    posterior: float
    posterior_lower: float
    posterior_upper: float
    posterior_spread: float  # the members' standard deviation
    error_reduction: float
    decided_by: str  # "inventory", "both" or "observations"
    inventory_coverage: float  # the share of the region's area that the inventory reaches
    in_total: bool  # whether it is a part of the sector "all", or that itself

    @property
    def is_significant(self) -> bool:
        """Whether the inventory lies outside the estimate's interval, by more than rounding."""
        if self.sector == UNLISTED:  # its mean can only rise, so zero is no fair yardstick
            return False
        slack = 1e-5 * abs(self.prior) + 1e-12
        return not self.posterior_lower - slack <= self.prior <= self.posterior_upper + slack


_COLUMNS = ["species", *(item.name for item in fields(Total)), "unit"]


@dataclass(frozen=True)
class Sums:
    """Each member's totals in Tg a year. Unlike intervals, they can be added up further."""

    regions: tuple[str, ...]
    sectors: tuple[str, ...]
    members: Floats  # [3, region, sector, member]: the prior, the posterior and the yardstick
    listed: Floats  # [2, region, sector]: the inventory, and the sinks in it
    coverage: Floats  # [region]
    apart: tuple[str, ...]  # the sectors that count towards no total

    @classmethod
    def of(cls, estimate: Estimate, areas: Mapping[str, Floats]) -> Sums:
        """Sum each member over each region's ``[y, x]`` areas in m2."""
        sources, stacked = estimate.sources, np.stack(list(areas.values()))
        cases = estimate.prior_factors, estimate.factors, estimate.yardstick
        members = np.stack([member_totals(sources, factors, stacked) for factors in cases])
        listed = np.einsum("ryx,ksyx->krs", stacked, np.stack([sources.inventory, sources.fixed]))
        covered = (stacked * sources.coverage).sum(axis=(1, 2)) / stacked.sum(axis=(1, 2))
        rates = members / TG_PER_YEAR, listed / TG_PER_YEAR
        return cls(tuple(areas), sources.sectors, *rates, covered, sources.apart)

    @classmethod
    def mean(cls, parts: Sequence[Sums], weights: Sequence[int]) -> Sums:
        """Average some periods. A sector that one of them lacks is zero there."""
        listed = sorted({sector for part in parts for sector in part.sectors} - {UNLISTED})
        aligned = [part.regrouped(str, (*listed, UNLISTED)) for part in parts]
        members, listed_rates, coverage = (
            np.average([getattr(part, name) for part in aligned], axis=0, weights=weights)
            for name in ("members", "listed", "coverage")
        )
        apart = tuple(sorted({sector for part in parts for sector in part.apart}))
        return cls(parts[0].regions, aligned[0].sectors, members, listed_rates, coverage, apart)

    def regrouped(self, name_of: Callable[[str], str], names: Sequence[str] = ()) -> Sums:
        """Add up the sectors that get the same name, in the order of ``names`` or else sorted."""
        names = names or sorted(set(map(name_of, self.sectors)))
        belongs = np.equal.outer(names, list(map(name_of, self.sectors)))
        members, listed = (
            np.einsum("ns,krs...->krn...", belongs, values)
            for values in (self.members, self.listed)
        )
        apart = tuple(map(name_of, self.apart))
        return Sums(self.regions, tuple(names), members, listed, self.coverage, apart)

    def rows(self) -> list[Total]:
        """Reduce the members, for each region in all and then by sector."""
        is_apart = np.isin(self.sectors, self.apart)
        names, belongs = [ALL_SECTORS, *self.sectors], [~is_apart, *np.eye(is_apart.size)]
        if UPTAKE in self.sectors:
            names.append(BIOSPHERE)
            belongs.append(np.isin(self.sectors, (UPTAKE, RESPIRATION)))
        prior, posterior, yardstick, inventory, sinks = (
            np.einsum("ns,rs...->rn...", belongs, one) for one in (*self.members, *self.listed)
        )
        in_total = np.dot(belongs, is_apart * 1) == 0
        sinks[:, ~in_total] = -np.inf
        before, after = physical_interval(prior, sinks), physical_interval(posterior, sinks)
        mean, spread = posterior.mean(axis=-1), posterior.std(axis=-1, ddof=1)
        reduction = error_reduction(posterior, yardstick)
        return [
            Total(
                region=region,
                sector=sector,
                prior=inventory[r, s],
                prior_lower=before[0, r, s],
                prior_upper=before[1, r, s],
                posterior=mean[r, s],
                posterior_lower=after[0, r, s],
                posterior_upper=after[1, r, s],
                posterior_spread=spread[r, s],
                error_reduction=reduction[r, s],
                decided_by=decider(reduction[r, s]),
                inventory_coverage=self.coverage[r],
                in_total=bool(in_total[s]),
            )
            for r, region in enumerate(self.regions)
            for s, sector in enumerate(names)
        ]


def decider(reduction: float) -> str:
    """Say what decided an estimate with so much error reduction."""
    return _DECIDERS[bisect((CONSTRAINED, _OBSERVATIONS), reduction)]


def headline(rows: Iterable[Total], region: str) -> Total:
    """Return the row of one region's total."""
    return next(row for row in rows if (row.region, row.sector) == (region, ALL_SECTORS))


def write_totals(path: Path, day: date, totals: Mapping[str, list[Total]], synthetic: bool) -> None:
    """Write a day's table, from each gas's rows."""
    rows = (_cells(gas, row) for gas, table in totals.items() for row in table)
    write_table(path, {"date": day}, _COLUMNS, rows, synthetic)


def write_period_totals(
    path: Path,
    when: Mapping[str, object],
    tables: Mapping[tuple[str, str], list[Total]],
    gwp: tuple[str, Mapping[str, float]],
    synthetic: bool,
) -> None:
    """Write a period's rows by gas and breakdown, with each gas's named warming potential."""
    bounds = "posterior", "posterior_lower", "posterior_upper"
    columns = ["breakdown", *_COLUMNS, "significant", *(f"{name}_co2e" for name in bounds), "gwp"]
    rows: list[list[str | float]] = [
        [
            breakdown,
            *_cells(gas, row),
            row.is_significant,
            *(gwp[1][gas] * getattr(row, name) if gas in gwp[1] else "" for name in bounds),
            gwp[0] * (gas in gwp[1]),
        ]
        for (gas, breakdown), table in tables.items()
        for row in table
    ]
    # It is for spreadsheets, and without the mark Excel garbles names beyond ASCII.
    write_table(path, when, columns, rows, synthetic, "utf-8-sig")


def _cells(gas: str, row: Total) -> list[str | float]:
    return [gas, *vars(row).values(), "Tg/yr"]
