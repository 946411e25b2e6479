"""The publishing stage: a day's first version at once, then its revisions and its final one."""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

import structlog

from fluxwatch.config.deadlines import DAY, is_closed
from fluxwatch.errors import OperatingError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.order import enter
from fluxwatch.jobs.version import estimates_of, write_version
from fluxwatch.products.folders import point, replacing, staged
from fluxwatch.products.published import (
    COLLECTION,
    LATEST,
    MANIFEST,
    collection_text,
    facts_if_readable,
    read_facts,
    read_item,
)
from fluxwatch.state.checkpoints import Checkpoints, DamagedCheckpointError
from fluxwatch.state.disk import Disk
from fluxwatch.state.ledger import Ledger
from fluxwatch.state.ledger.products import Product

log = structlog.get_logger()


class Publisher:
    """Publishes what the ledger says is owed. Running it again does no harm.

    A provisional version holds the factors of the day's own checkpoint, and a final one those of
    the checkpoint at the end of its lag. So a version does not depend on when it is made.
    """

    def __init__(self, domain: Domain, ledger: Ledger, checkpoints: Checkpoints) -> None:
        self._domain, self._ledger, self._checkpoints = domain, ledger, checkpoints
        output, self._lag = domain.settings.output, domain.settings.filter.lag_days * DAY
        self._root, self._disk = output.products, Disk(output.products, output.reserve_mb)

    def publish_due(self, now: datetime) -> list[OperatingError]:
        """Return the failures; one day's does not hold back the others."""
        horizon, failures = self._ledger.days.horizon(), []
        if horizon is None:
            return []
        done = self._ledger.days.checkpoints(horizon - self._lag)
        for product in self._owed(done, horizon, now):
            enter("publish", product.day)
            try:
                product = self._place(product, done)
            except OperatingError as error:
                failures.append(error)
            except DamagedCheckpointError as damage:
                if damage.day >= horizon:
                    raise
                log.warning(f"{damage} The day keeps its last version.", fault=damage.fault)
                self._ledger.products.let_stand(product)
            else:
                self._ledger.products.add(product)
                log.info(f"Published {product.name}, {product.status}.", published=product.name)
        try:
            with self._disk.explained():
                self._write_index()
        except OperatingError as error:
            failures.append(error)
        return failures

    def _owed(self, done: dict[date, str], horizon: date, now: datetime) -> list[Product]:
        newest, owed = self._ledger.products.newest(horizon - self._lag), []
        reach = self._ledger.days.reach() or date.min
        for day in done:
            known, last = newest.get(day), day + self._lag
            was_final = known is not None and known.status == "final"
            is_final = last <= reach and (was_final or is_closed(self._domain.settings, last, now))
            # In a replay, a day that will be final waits for its lag and gets one new version.
            if (basis := done.get(last if is_final else day)) is None:
                continue
            wanted = Product(day, 0, "final" if is_final else "provisional", basis)
            version = known.version + 1 if known else 1
            unknown = self._highest_unknown(replace(wanted, version=version))
            if unknown and unknown[1].get("status") == "final" and not is_final:
                continue  # after a restore, a final day does not become provisional again
            if (
                known is None
                or replace(known, version=0) != wanted
                or unknown
                or not (is_final or facts_if_readable(self._root / known.name))
            ):
                owed.append(replace(wanted, version=version))
        return owed

    def _highest_unknown(self, product: Product) -> tuple[int, dict[str, Any]] | None:
        """Return the day's highest version on disk, with its facts, if the ledger lacks it.

        It was finished just before a kill, or after the backup that was restored, or by another
        run. In any case it must stay as it is.
        """
        names = (folder.name[1:] for folder in self._root.glob(f"{product.day}/v*"))
        version = max((int(name) for name in names if name.isdecimal()), default=0)
        if version < product.version:
            return None
        return version, facts_if_readable(self._root / replace(product, version=version).name)

    def _place(self, product: Product, done: dict[date, str]) -> Product:
        """Find a product on disk, or else put it there as the day's highest version."""
        if unknown := self._highest_unknown(product):
            version, facts = unknown
            if (facts.get("status"), facts.get("basis")) == (product.status, product.basis):
                return replace(product, version=version)
            product = replace(product, version=version + 1)
        folder = self._root / product.name
        last = product.day + self._lag * (product.status == "final")
        own, basis = (self._checkpoints.open(day, done[day]) for day in (product.day, last))
        estimates = estimates_of(own, basis, (last - product.day).days)
        size = 3 * sum(one.factors.nbytes for one in estimates.values()) + 2**20
        with self._disk.writing(size), staged(folder) as staging, self._disk.explained():
            write_version(staging, self._domain, product, own, estimates, last)
        return product

    def _write_index(self) -> None:
        """Bring the link, the STAC collection and the ledger's headline up to date."""
        products = self._ledger.products.newest().values()
        names = [one.name for one in products if (self._root / one.name / MANIFEST).exists()]
        while names and not facts_if_readable(self._root / names[-1]):
            names.pop()
        if not names:
            return
        newest, link, index = self._root / names[-1], self._root / LATEST, self._root / COLLECTION
        if link.resolve() != newest.resolve():
            point(link, newest)
        text = collection_text(names, read_item(newest))
        if not index.exists() or index.read_bytes() != text.encode():
            with replacing(index) as new:
                new.write_text(text)
        facts = read_facts(newest)
        headline = {key: facts[key] for key in ("status", "regions", "alerts")}
        self._ledger.products.set_headline({"product": names[-1], **headline})
