"""The totals of other inventories, which reports list beside the estimate."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory import Inventory
from fluxwatch.adapters.inventory.names import EDGAR, MEIC
from fluxwatch.core.fields import Field
from fluxwatch.core.regrid import regrid
from fluxwatch.core.sources import default_component
from fluxwatch.core.units import EMITTED, TG_PER_YEAR
from fluxwatch.errors import InputError, SettingsError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.files import matching
from fluxwatch.products.regions import WHOLE


def other_inventories(domain: Domain, days: Sequence[date]) -> dict[str, dict[str, float | str]]:
    """Return Tg a year in the focus, by gas and name; or, in its place, why there is no figure.

    A file that is only compared with must not hold back a product.
    """
    totals: dict[str, dict[str, float | str]] = {}
    for name, gases in domain.settings.report.inventories.items():
        for gas, given in gases.items():
            total: float | str
            try:
                total = _summed(given, gas, domain, days) if isinstance(given, tuple) else given
            except InputError as error:
                total = f"{error.path.name}: {error.cause}"
            except SettingsError:
                total = "its files were not found"
            totals.setdefault(gas, {})[name] = total
    return totals


def _summed(
    patterns: Sequence[Path], gas: str, domain: Domain, days: Sequence[date]
) -> float | str:
    inventory = Inventory(matching(patterns, required_by="report.inventories"), EMITTED[gas])
    # No setting speaks for these files, but two products are known to weigh NOx as NO2.
    if any(not source.product.startswith((EDGAR, MEIC)) for source in inventory.in_doubt):
        return "its units do not say whether its mass is of NO2 or of NO"
    area, total, reached = domain.regions.areas[domain.focus], 0.0, 0.0
    for selection, count in Counter(map(inventory.select, days)).items():
        for sector, flux, _ in inventory.read(selection):
            if gas != "co2" or default_component(sector) == "anthropogenic":
                total += count * float((regrid(flux, domain.grid) * area).sum())
                extent = regrid(Field(flux.grid, np.ones(flux.grid.shape)), domain.grid)
                reached = max(reached, float(np.average(extent, weights=area)))
    if reached < WHOLE:
        return f"its maps cover only {reached:.0%} of the area"
    return total / len(days) / TG_PER_YEAR
