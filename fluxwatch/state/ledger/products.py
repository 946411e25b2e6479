"""The versions that have been published."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

Status = Literal["provisional", "final"]


@dataclass(frozen=True)
class Product:
    """One published version of a day."""

    day: date
    version: int
    status: Status
    basis: str  # the checksum of the checkpoint whose factors it publishes
    outdated: bool = False  # a new version was asked for by hand

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Product:
        """Read a row of the table."""
        return cls(date.fromisoformat(row[0]), *row[1:])

    @property
    def name(self) -> str:
        """Its folder, relative to the products' own."""
        return f"{self.day}/v{self.version}"


@dataclass(frozen=True)
class Products:
    """The tables ``products`` and ``headline``."""

    _db: sqlite3.Connection

    def newest(self, since: date = date.min) -> dict[date, Product]:
        """Return each day's newest version, oldest day first."""
        query = "SELECT * FROM products WHERE day >= ? ORDER BY day, version"
        products = map(Product.from_row, self._db.execute(query, (str(since),)))
        return {product.day: product for product in products}

    def headline(self) -> dict[str, Any]:
        """Return the newest product's totals and alerts, or nothing before the first."""
        row = self._db.execute("SELECT facts FROM headline").fetchone()
        return dict(json.loads(row[0])) if row else {}

    def set_headline(self, facts: dict[str, Any]) -> None:
        """Replace what ``headline`` returns."""
        if facts != self.headline():
            with self._db:
                self._db.execute("REPLACE INTO headline VALUES (0, ?)", (json.dumps(facts),))

    def let_stand(self, wanted: Product) -> None:
        """Count a day's last version as the one ``wanted``, which cannot be made."""
        with self._db:
            self._db.execute(
                "UPDATE products SET basis = ?, outdated = 0 WHERE day = ? AND version = ?",
                (wanted.basis, str(wanted.day), wanted.version - 1),
            )

    def add(self, product: Product) -> None:
        """Record a product that is whole on disk, and put it in every target's outbox."""
        key = str(product.day), product.version
        with self._db:
            self._db.execute(
                "INSERT INTO products VALUES (?, ?, ?, ?, 0)", (*key, product.status, product.basis)
            )
            self._db.execute(
                "INSERT INTO outbox (target, day, version) SELECT name, ?, ? FROM targets", key
            )
