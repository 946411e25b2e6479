"""The publishing stage: a day's first version at once, and its final one when it leaves the lag."""

import shutil
from dataclasses import asdict, replace
from datetime import date, timedelta
from pathlib import Path

from fluxwatch.core.sources import factors_from_logs
from fluxwatch.core.units import CH4
from fluxwatch.errors import FluxwatchError
from fluxwatch.jobs.assimilate import CONCENTRATIONS, OBSERVATIONS, RECORD, SOURCES, STATE
from fluxwatch.jobs.domain import Domain
from fluxwatch.products.emissions import emission_maps, members_dataset, read_sources
from fluxwatch.products.estimate import FEWEST_MEMBERS, Estimate
from fluxwatch.products.folders import point, staged
from fluxwatch.products.manifest import read_facts, write_manifest
from fluxwatch.products.picture import draw_picture
from fluxwatch.products.record import DayRecord
from fluxwatch.products.totals import totals, write_totals
from fluxwatch.state.checkpoints import Checkpoint, Checkpoints
from fluxwatch.state.ledger import Ledger, Product, Status
from fluxwatch.state.snapshot import read_block


def product_folder(root: Path, day: date, version: int) -> Path:
    """Return where a version of a day is published."""
    return root / str(day) / f"v{version}"


def publish_due(
    domain: Domain, ledger: Ledger, checkpoints: Checkpoints
) -> tuple[list[Product], list[str]]:
    """Publish what the ledger says is owed; return that, and why any day failed.

    One day's failure does not hold back the others, and running it again does no harm.
    """
    root, lag = domain.settings.output.products, timedelta(domain.settings.filter.lag_days)
    done, newest = ledger.checkpoints(), ledger.newest_products()
    last_complete, made, failures = max(done, default=date.min), [], []
    for day in done:
        last, known = min(day + lag, last_complete), newest.get(day)
        status: Status = "final" if last == day + lag else "provisional"
        if known and not _is_owed(root, known, status):
            continue
        try:
            own, basis = (checkpoints.open(at, done[at]) for at in (day, last))
            wanted = Product(day, known.version + 1 if known else 1, status, done[last])
            product = _place(domain, wanted, own, basis, age=(last - day).days)
            if day == last_complete:
                point(root / "latest", product_folder(root, day, product.version))
        except (FluxwatchError, OSError, RuntimeError) as error:  # netCDF4 raises the last
            failures.append(f"{day}: {error}")
        else:
            ledger.published(product)
            made.append(product)
    return made, failures


def _place(
    domain: Domain, product: Product, own: Checkpoint, basis: Checkpoint, age: int
) -> Product:
    """Put a product on disk, under its own version or the next that is free."""
    while True:
        folder = product_folder(domain.settings.output.products, product.day, product.version)
        if not folder.exists():
            with staged(folder) as staging:
                _write(staging, domain, product, own, basis, age)
        # A folder that the ledger lacks is either this product, finished just before a kill, or
        # another run's, which must stay as it is.
        if read_facts(folder)["basis"] == product.basis:
            return product
        product = replace(product, version=product.version + 1)


def _is_owed(root: Path, known: Product, status: Status) -> bool:
    """Say whether a day has become final, or was deleted while its checkpoint still lasts."""
    if known.status == "final":
        return False
    return status == "final" or not product_folder(root, known.day, known.version).exists()


def _write(
    folder: Path, domain: Domain, product: Product, own: Checkpoint, basis: Checkpoint, age: int
) -> None:
    day, frame, state = product.day, domain.frame(product.day), basis.file(STATE)
    logs = (read_block(state, block, age) for block in ("log_factors", "free_log_factors"))
    estimate = Estimate(read_sources(own.file(SOURCES)), *map(factors_from_logs, logs))
    record = DayRecord.model_validate_json(own.file(RECORD).read_bytes())
    rows = totals(estimate, domain.regions[0])
    if rows[0].decided_by == "inventory":
        text = (
            "The estimate is mostly the inventory: observations removed "
            f"{rows[0].error_reduction:.0%} of the total's uncertainty."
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
    draw_picture(folder / "emissions.png", frame, day, maps, rows[0], record.notes)
    facts = {
        "status": product.status,
        "basis": product.basis,
        "observed_until": str(day + timedelta(age)),
        "totals": {CH4.name: asdict(rows[0])},
        **record.model_dump(),
        "settings": own.setup["settings"],
    }
    write_manifest(folder, frame, day, product.version, facts)
