"""``totals.csv``: emissions by region and sector."""

from bisect import bisect
from dataclasses import astuple, dataclass, fields
from datetime import date
from pathlib import Path

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.products.estimate import Estimate, error_reduction, member_totals, physical_interval
from fluxwatch.products.tables import write_table

DOMAIN, ALL_SECTORS = "domain", "all"
_DECIDERS = "inventory", "both", "observations"
# Errors down by 29 % halve the variance: beyond that, observations outweigh the inventory.
_BOTH, _OBSERVATIONS = 0.15, 1 - 0.5**0.5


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


def totals(estimate: Estimate, areas: dict[str, Floats]) -> list[Total]:
    """Sum each member over each region's ``[y, x]`` areas in m2, and only then reduce them."""
    sources, stacked = estimate.sources, np.stack(list(areas.values()))
    prior, posterior, yardstick = (
        _with_sum(member_totals(sources, factors, stacked) / TG_PER_YEAR)
        for factors in (estimate.prior_factors, estimate.factors, estimate.yardstick)
    )
    inventory, sinks = (
        _with_sum(np.einsum("ryx,syx->rs", stacked, flux) / TG_PER_YEAR)
        for flux in (sources.inventory, sources.fixed)
    )
    covered = (stacked * sources.coverage).sum(axis=(1, 2)) / stacked.sum(axis=(1, 2))
    before, after = physical_interval(prior, sinks), physical_interval(posterior, sinks)
    reduction = error_reduction(posterior, yardstick)
    return [
        Total(
            region=region,
            sector=sector,
            prior=inventory[r, s],
            prior_lower=before[0, r, s],
            prior_upper=before[1, r, s],
            posterior=posterior[r, s].mean(),
            posterior_lower=after[0, r, s],
            posterior_upper=after[1, r, s],
            posterior_spread=posterior[r, s].std(ddof=1),
            error_reduction=reduction[r, s],
            decided_by=_DECIDERS[bisect((_BOTH, _OBSERVATIONS), reduction[r, s])],
            inventory_coverage=covered[r],
        )
        for r, region in enumerate(areas)
        for s, sector in enumerate((ALL_SECTORS, *sources.sectors))
    ]


def _with_sum(by_sector: Floats) -> Floats:
    return np.concatenate([by_sector.sum(axis=1, keepdims=True), by_sector], axis=1)


def write_totals(path: Path, day: date, rows: list[Total], synthetic: bool) -> None:
    """Write the table."""
    columns = [*(item.name for item in fields(Total)), "unit"]
    write_table(path, day, columns, ([*astuple(row), "Tg/yr"] for row in rows), synthetic)
