"""Which products each delivery target is still owed."""

import sqlite3
from dataclasses import dataclass
from typing import Literal

from fluxwatch.state.ledger.products import Product

Standing = Literal["waiting", "delivered", "lost"]


@dataclass(frozen=True)
class Outbox:
    """The tables ``targets`` and ``outbox``."""

    _db: sqlite3.Connection

    def enrol(self, target: str, place: str) -> None:
        """Make a target known. A new one, or one in a new place, is owed all that is published."""
        query = "SELECT 1 FROM targets WHERE name = ? AND place = ?"
        if self._db.execute(query, (target, place)).fetchone():
            return
        with self._db:
            self._db.execute("REPLACE INTO targets VALUES (?, ?)", (target, place))
            self._db.execute("DELETE FROM outbox WHERE target = ?", (target,))
            self._db.execute(
                "INSERT INTO outbox (target, day, version) SELECT ?, day, version FROM products",
                (target,),
            )

    def products(self, target: str, state: Standing) -> list[Product]:
        """Return a target's products in one state, oldest first."""
        rows = self._db.execute(
            "SELECT products.* FROM outbox JOIN products USING (day, version) "
            "WHERE target = ? AND state = ? ORDER BY day, version",
            (target, state),
        )
        return list(map(Product.from_row, rows))

    def length(self, target: str) -> int:
        """Return how many products are waiting."""
        query = (
            "SELECT count(*) FROM outbox INDEXED BY outbox_waiting "
            "WHERE target = ? AND state = 'waiting'"
        )
        return int(self._db.execute(query, (target,)).fetchone()[0])

    def mark(self, target: str, product: Product, state: Standing) -> None:
        """Record what became of a product."""
        with self._db:
            self._db.execute(
                "UPDATE outbox SET state = ? WHERE target = ? AND day = ? AND version = ?",
                (state, target, str(product.day), product.version),
            )
