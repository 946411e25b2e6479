"""``totals.csv``: emissions by region and sector."""

import csv
from dataclasses import asdict, dataclass, fields
from datetime import date
from pathlib import Path

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import CH4, TG_PER_YEAR
from fluxwatch.products.estimate import Estimate, error_reduction, interval_90, member_totals

DOMAIN, ALL_SECTORS = "domain", "all"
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
    inventory = _with_sum(np.einsum("ryx,syx->rs", stacked, sources.inventory) / TG_PER_YEAR)
    covered = (stacked * sources.coverage).sum(axis=(1, 2)) / stacked.sum(axis=(1, 2))
    reduction = error_reduction(posterior, yardstick)
    decided = np.array(["inventory", "both", "observations"])[
        np.digitize(reduction, [_BOTH, _OBSERVATIONS])
    ]
    numbers = np.stack(
        [
            inventory,
            *interval_90(prior),
            posterior.mean(axis=-1),
            *interval_90(posterior),
            reduction,
        ],
        -1,
    )
    return [
        Total(region, sector, *numbers[r, s].tolist(), str(decided[r, s]), float(covered[r]))  # type: ignore[call-arg]
        for r, region in enumerate(areas)
        for s, sector in enumerate((ALL_SECTORS, *sources.sectors))
    ]


def _with_sum(by_sector: Floats) -> Floats:
    return np.concatenate([by_sector.sum(axis=1, keepdims=True), by_sector], axis=1)


def write_totals(path: Path, day: date, rows: list[Total], synthetic: bool) -> None:
    """Write the table, in UTF-8."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(
            ["date", "species", *(item.name for item in fields(Total)), "unit", "synthetic"]
        )
        for row in rows:
            cells = map(_cell, asdict(row).values())
            writer.writerow([day, CH4.name, *cells, "Tg/yr", str(synthetic).lower()])


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        # A spreadsheet would run a name that starts like a formula.
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return f"{value:.7g}"
