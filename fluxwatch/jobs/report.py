"""The report on any period, summed from the members of each day's newest version."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.config.chemistry import OZONE
from fluxwatch.errors import FluxwatchError, InputError, SettingsError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.other_inventories import other_inventories
from fluxwatch.products.cf import open_product
from fluxwatch.products.emissions import read_members
from fluxwatch.products.estimate import Estimate
from fluxwatch.products.observations import read_points
from fluxwatch.products.ozone import OZONE_FILE, OzonePeriod
from fluxwatch.products.period import Period, Version
from fluxwatch.products.published import MANIFEST, newest_versions, read_facts
from fluxwatch.products.record import DayRecord
from fluxwatch.products.report import report_page
from fluxwatch.products.report.page import category_in
from fluxwatch.products.report.sectors import potentials
from fluxwatch.products.totals import ALL_SECTORS, headline, write_period_totals
from fluxwatch.state.disk import Disk


def write_report(
    settings: Settings,
    first: date,
    last: date,
    progress: Callable[[int, int], None] = lambda done, due: None,
) -> dict[str, Any]:
    """Write the page and its table as new files, and return their paths and the headline."""
    if last < first:
        raise SettingsError(f"--to ({last}) is before --from ({first}). Swap them.")
    published = newest_versions(settings.output.products)
    if not (folders := [folder for day, folder in published.items() if first <= day <= last]):
        held = (
            f"its days run from {min(published)} to {max(published)}" if published else "run first"
        )
        raise FluxwatchError(
            f"{settings.output.products} has no day from {first} to {last}; {held}."
        )
    domain = Domain(settings)
    periods = [Period(domain.grid, domain.regions, gas) for gas in settings.species.gases]
    ozone = OzonePeriod(domain.regions.areas[domain.focus]) if settings.species.react else None
    for number, folder in enumerate(folders):
        progress(number, len(folders))
        with _damage_named(folder):
            estimates = {period.gas: _add(period, folder) for period in periods}
            if ozone:
                points = read_points(folder / "observations.nc", OZONE)
                ozone.add(folder / OZONE_FILE, estimates["nmvoc"], points)
    progress(len(folders), len(folders))

    missing = (last - first).days + 1 - len(folders)
    others = other_inventories(domain, [one.day for one in periods[0].versions])
    page = report_page(
        periods, settings, domain.backdrop, others=others, ozone=ozone, missing=missing
    )
    tables, totals = {}, {}
    for period in periods:
        tables[period.gas, "sector"] = rows = period.sums.rows()
        by_category = period.sums.regrouped(category_in(settings, period)).rows()
        tables[period.gas, "ipcc"] = [row for row in by_category if row.sector != ALL_SECTORS]
        totals[period.gas] = vars(headline(rows, domain.focus))
    when = {
        "from": period.versions[0].day,
        "to": period.versions[-1].day,
        "days": len(folders),
        "provisional_days": sum(one.status != "final" for one in period.versions),
    }
    synthetic = any(one.settings["synthetic"] for one in period.versions)
    with Disk(settings.output.reports).writing():
        path = new_report(settings.output.reports, f"{settings.output.name}_{first}_{last}")
        path.write_text(page, encoding="utf-8")
        gwp = settings.report.gwp, potentials(settings.report.gwp)
        write_period_totals(path.with_suffix(".csv"), when, tables, gwp, synthetic)
    return {
        "report": path,
        "table": path.with_suffix(".csv"),
        **when,
        "missing_days": missing,
        "synthetic": synthetic,
        "totals": totals,
    }


def _add(period: Period, folder: Path) -> Estimate:
    facts, estimate = read_facts(folder), read_members(folder / "members.nc", period.gas)
    known = period.versions[-1].settings if period.versions else None
    if known is None or known["domain"] != facts["settings"]["domain"]:
        _require_grid(period, folder)
    if known and known["filter"]["members"] != facts["settings"]["filter"]["members"]:
        cause = "it has another number of members than the day before"
        raise InputError(folder, cause, "Report on the days before it and from it apart")
    day, record = date.fromisoformat(folder.parent.name), DayRecord.model_validate(facts)
    version = Version(day, facts["version"], facts["status"], record, facts["settings"])
    period.add(version, estimate, read_points(folder / "observations.nc", period.gas))
    return estimate


def _require_grid(period: Period, folder: Path) -> None:
    with open_product(folder / "members.nc") as data:
        lon, lat = data["lon"][:], data["lat"][:]
    centres = np.meshgrid(lon, lat) if lon.ndim == 1 else (lon, lat)
    if centres[0].shape != period.grid.shape or not np.allclose(centres, period.grid.centres):
        cause = "it is on another grid than the settings describe"
        raise InputError(folder, cause, "Use the settings that made it, or reprocess it")


@contextmanager
def _damage_named(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError, LookupError) as error:
        cause = f"its {MANIFEST} or a netCDF file cannot be read ({error})"
        raise InputError(folder, cause, "Restore it from a copy, or reprocess that day") from error


def new_report(folder: Path, stem: str) -> Path:
    """Claim a name that no earlier report has: one may already have been cited."""
    folder.mkdir(parents=True, exist_ok=True)
    names = (folder / f"{stem}{f'_{number}' * (number > 1)}.html" for number in count(1))
    path = next(one for one in names if not (one.exists() or one.with_suffix(".csv").exists()))
    path.touch(exist_ok=False)
    return path
