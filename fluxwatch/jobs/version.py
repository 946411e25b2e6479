"""Writing the files of one version of a day."""

import shutil
from dataclasses import asdict
from datetime import date
from pathlib import Path

from fluxwatch.core.units import CH4
from fluxwatch.jobs.assimilate import CONCENTRATIONS, OBSERVATIONS, SOURCES, record_in
from fluxwatch.jobs.domain import Domain
from fluxwatch.products.alerts import write_alerts
from fluxwatch.products.emissions import emission_maps, members_dataset, read_sources
from fluxwatch.products.estimate import FEWEST_MEMBERS, Estimate
from fluxwatch.products.manifest import write_manifest
from fluxwatch.products.observations import read_points
from fluxwatch.products.period import Period, Version
from fluxwatch.products.picture import draw_picture
from fluxwatch.products.report import REPORT, report_page
from fluxwatch.products.totals import ALL_SECTORS, headline, write_totals
from fluxwatch.state.checkpoints import STATE, Checkpoint
from fluxwatch.state.ledger.products import Product
from fluxwatch.state.snapshot import read_block


def estimate_of(own: Checkpoint, basis: Checkpoint, age: int) -> Estimate:
    """Return a day's estimate as the checkpoint of so many days later has it."""
    state = basis.file(STATE)
    logs = (read_block(state, block, age) for block in ("log_factors", "free_log_factors"))
    return Estimate.from_logs(read_sources(own.file(SOURCES)), *logs)


def write_version(
    folder: Path, domain: Domain, product: Product, own: Checkpoint, estimate: Estimate, last: date
) -> None:
    """Fill a folder from the day's ``own`` checkpoint, and its estimate as of the day ``last``."""
    day, frame, record = product.day, domain.frame(product.day), record_in(own)
    period = Period(domain.grid, domain.regions)
    version = Version(day, product.version, product.status, record, own.setup["settings"])
    period.add(version, estimate, read_points(own.file(OBSERVATIONS)))
    total = headline(rows := period.sums.rows(), domain.focus)
    if total.decided_by == "inventory":
        text = (
            "The estimate is mostly the inventory: observations removed "
            f"{total.error_reduction:.0%} of the total's uncertainty."
        )
        record.note("mostly_inventory", text)

    if (members := estimate.factors.shape[-1]) < FEWEST_MEMBERS:
        text = f"{members} members are too few for a 90 % interval, which needs {FEWEST_MEMBERS}."
        record.note("few_members", f"{text} The intervals given are too narrow.")

    maps = emission_maps(frame, estimate)
    about = {
        "status": product.status,
        "comment": "\n".join(note.text for note in record.notes) or "No caveats.",
    }
    frame.write(maps, folder / "emissions.nc", f"Methane emissions on {day}", **about)
    frame.write(
        members_dataset(frame, estimate), folder / "members.nc", f"Members on {day}", **about
    )
    for name in (CONCENTRATIONS, OBSERVATIONS):
        shutil.copyfile(own.file(name), folder / name)
    write_totals(folder / "totals.csv", day, rows, frame.synthetic)
    write_alerts(folder / "alerts.csv", day, record.alerts, frame.synthetic)
    draw_picture(folder / "emissions.png", frame, day, maps, total, record.notes)
    page = report_page(period, domain.settings, domain.backdrop, earlier=record.recent[:-1])
    (folder / REPORT).write_text(page, encoding="utf-8")
    regions = {
        row.region: {"prior": row.prior, "posterior": row.posterior, "spread": row.posterior_spread}
        for row in rows
        if row.sector == ALL_SECTORS
    }
    facts = {
        "status": product.status,
        "basis": product.basis,
        "observed_until": str(last),
        "totals": {CH4.name: asdict(total)},
        "regions": {CH4.name: regions},
        **record.model_dump(exclude={"recent"}),
        "settings": own.setup["settings"],
    }
    write_manifest(folder, frame, domain.settings.output.name, day, product.version, facts)
