"""What ``inspect`` says of an inventory."""

from collections import defaultdict
from datetime import date
from pathlib import Path

import numpy as np

from fluxwatch.adapters.gases import of_gases
from fluxwatch.adapters.inventory import calendar, carbon
from fluxwatch.adapters.inventory.catalogue import Inventory
from fluxwatch.adapters.inventory.scanning import gases_of
from fluxwatch.adapters.inventory.slices import Source, Term, merged, read_sum
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Bools
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import CO, DAY, TG_PER_YEAR, YEAR, Species


def summarise(path: Path) -> Summary | None:
    """Describe a file's gases over its whole period, or return None if it is no inventory.

    The counts are of cells, and a cell is missing if no sector has a value there.
    """
    if not (gases := gases_of(path)):
        return None
    gases.sort(key=lambda species: species == CO)  # NOx heads a file of air pollutants
    summaries = {species.name: _describe(path, species) for species in gases}
    return of_gases(summaries, "total_tg_per_year", "sectors")


def _describe(path: Path, species: Species) -> Summary:
    inventory = Inventory([path], species)
    steps = [step for series in inventory.series.values() for step in series.steps]
    days = sorted({day for step in steps for day in calendar.days_of(step.period)})
    is_leap_year = len(days) == 366 and days[0].year == days[-1].year
    year = 366 * DAY if is_leap_year else YEAR

    sectors, flux_sum = {}, 0.0
    given: dict[Grid, Bools] = {}
    for sector, terms in _mean_terms(inventory, days).items():
        field, missing = read_sum(terms)
        sectors[sector] = float(np.vdot(field.values, field.grid.area)) / TG_PER_YEAR * year / YEAR
        flux_sum += float(field.values.sum())
        given[field.grid] = given.get(field.grid, False) | ~missing
    kept = sum(int(cells.sum()) for cells in given.values())
    lacking = sum(grid.size for grid in given) - kept

    details = {
        "total_tg_per_year": sum(sectors.values()),
        "species": species.name,
        "sectors": sectors,
        "totals_left_out": [s.sector if s.picks else s.variable for s in inventory.left_out],
        "days_per_year": round(year / DAY),
        "period": None if days[0].year == calendar.UNDATED else [str(days[0]), str(days[-1])],
        "extent": _extent(field.grid),
        "notes": list(inventory.select(days[0]).notes),
    }
    return Summary(
        format=_format(steps[0].source),
        kept=kept,
        rejected={"missing_value": lacking} if lacking else {},
        mean=flux_sum / kept if kept else None,
        unit="kg m-2 s-1",
        details=details,
    )


def _format(source: Source) -> str:
    if source.variable in carbon.CARBONTRACKER:
        return "CarbonTracker"
    if set(source.ensemble_axes) & set(carbon.SEAFLUX_AXES):
        return "SeaFlux"
    return source.product or "CF inventory"


def _mean_terms(inventory: Inventory, days: list[date]) -> dict[str, tuple[Term, ...]]:
    daily: defaultdict[str, list[Term]] = defaultdict(list)
    for day in days:
        for sector, terms in inventory.select(day).terms:
            daily[sector] += terms
    return {sector: merged(terms, 1 / len(days)) for sector, terms in daily.items()}


def _extent(grid: Grid) -> dict[str, float]:
    lon, lat = (grid.x_edges, grid.y_edges) if grid.projection is None else grid.nodes
    sides = {"west": lon.min(), "south": lat.min(), "east": lon.max(), "north": lat.max()}
    return {side: round(float(degrees), 4) + 0.0 for side, degrees in sides.items()}
