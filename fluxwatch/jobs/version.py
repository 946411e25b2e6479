"""Writing the files of one version of a day."""

import shutil
from dataclasses import asdict
from datetime import date
from pathlib import Path

from fluxwatch.config.chemistry import OZONE
from fluxwatch.jobs.assimilate import CONCENTRATIONS, OBSERVATIONS, SOURCES, record_in
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.other_inventories import other_inventories
from fluxwatch.products.alerts import write_alerts
from fluxwatch.products.emissions import emission_maps, members_dataset, read_sources
from fluxwatch.products.estimate import FEWEST_MEMBERS, Estimate
from fluxwatch.products.manifest import write_manifest
from fluxwatch.products.observations import read_points
from fluxwatch.products.ozone import OZONE_FILE, OzonePeriod
from fluxwatch.products.period import Period, Version
from fluxwatch.products.picture import draw_picture
from fluxwatch.products.record import DayRecord
from fluxwatch.products.report import REPORT, report_page
from fluxwatch.products.totals import ALL_SECTORS, Total, headline, write_totals
from fluxwatch.state.checkpoints import STATE, Checkpoint
from fluxwatch.state.ledger.products import Product
from fluxwatch.state.snapshot import read_block


def estimates_of(own: Checkpoint, basis: Checkpoint, age: int) -> dict[str, Estimate]:
    """Return each gas's estimate of a day, as the checkpoint of so many days later has it."""
    state, sources = basis.file(STATE), own.file(SOURCES)
    return {
        gas: Estimate.from_logs(
            read_sources(sources, gas),
            *(read_block(state, gas, block, age) for block in ("log_factors", "free_log_factors")),
        )
        for gas, table in own.setup["settings"]["species"].items()
        if table
    }


def write_version(
    folder: Path,
    domain: Domain,
    product: Product,
    own: Checkpoint,
    estimates: dict[str, Estimate],
    last: date,
) -> None:
    """Fill a folder from the day's ``own`` checkpoint, and its estimates as of the day ``last``."""
    day, frame, record = product.day, domain.frame(product.day), record_in(own)
    version = Version(day, product.version, product.status, record, own.setup["settings"])
    periods = {gas: Period(domain.grid, domain.regions, gas) for gas in estimates}
    for gas, period in periods.items():
        period.add(version, estimates[gas], read_points(own.file(OBSERVATIONS), gas))
    rows = {gas: period.sums.rows() for gas, period in periods.items()}
    totals = {gas: headline(table, domain.focus) for gas, table in rows.items()}
    record.notes = record.with_gases({gas: _caveats(one) for gas, one in totals.items()}).notes
    if (members := next(iter(estimates.values())).factors.shape[-1]) < FEWEST_MEMBERS:
        text = f"{members} members are too few for a 90 % interval, which needs {FEWEST_MEMBERS}."
        record.note("few_members", f"{text} The intervals given are too narrow.")

    maps = emission_maps(frame, estimates)
    about = {
        "status": product.status,
        "comment": "\n".join(note.text for note in record.notes) or "No caveats.",
    }
    frame.write(maps, folder / "emissions.nc", f"Emissions on {day}", **about)
    frame.write(
        members_dataset(frame, estimates), folder / "members.nc", f"Members on {day}", **about
    )
    for name in (CONCENTRATIONS, OBSERVATIONS):
        shutil.copyfile(own.file(name), folder / name)
    ozone = OzonePeriod(domain.regions.areas[domain.focus]) if "nmvoc" in estimates else None
    if ozone:
        shutil.copyfile(own.file(OZONE_FILE), folder / OZONE_FILE)
        ozone.add(
            folder / OZONE_FILE, estimates["nmvoc"], read_points(folder / OBSERVATIONS, OZONE)
        )
    write_totals(folder / "totals.csv", day, rows, frame.synthetic)
    write_alerts(folder / "alerts.csv", day, record.alerts, frame.synthetic)
    draw_picture(folder / "emissions.png", frame, day, maps, totals, record.notes)
    page = report_page(
        list(periods.values()),
        domain.settings,
        domain.backdrop,
        others=other_inventories(domain, [day]),
        ozone=ozone,
        earlier=[one for one in record.recent if one.day < day],
    )
    (folder / REPORT).write_text(page, encoding="utf-8")
    facts = {
        "status": product.status,
        "basis": product.basis,
        "observed_until": str(last),
        "totals": {gas: asdict(total) for gas, total in totals.items()},
        "regions": {gas: _by_region(table) for gas, table in rows.items()},
        **record.model_dump(exclude={"recent"}),
        "settings": own.setup["settings"],
    }
    write_manifest(folder, frame, domain.settings.output.name, day, product.version, facts)


def _caveats(total: Total) -> DayRecord:
    record = DayRecord()
    if total.decided_by == "inventory":
        text = f"observations removed {total.error_reduction:.0%} of the total's uncertainty"
        record.note("mostly_inventory", f"The estimate is mostly the inventory: {text}.")
    return record


def _by_region(rows: list[Total]) -> dict[str, dict[str, float]]:
    return {
        row.region: {"prior": row.prior, "posterior": row.posterior, "spread": row.posterior_spread}
        for row in rows
        if row.sector == ALL_SECTORS
    }
