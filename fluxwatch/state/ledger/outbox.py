"""Which products each delivery target is still owed."""

import sqlite3
from dataclasses import dataclass
from typing import Literal

from fluxwatch.state.ledger.products import Product

State = Literal["waiting", "delivered", "lost"]


@dataclass(frozen=True)
class Outbox:
    """The tables ``targets`` and ``outbox``."""

    _db: sqlite3.Connection

    def enrol(self, target: str) -> None:
        """Make sure that a target is known. A new one is owed all that has been published."""
        if self._db.execute("SELECT 1 FROM targets WHERE name = ?", (target,)).fetchone():
            return
        with self._db:
            self._db.execute("INSERT INTO targets VALUES (?)", (target,))
            self._db.execute(
                "INSERT INTO outbox (target, day, version) SELECT ?, day, version FROM products",
                (target,),
            )

    def products(self, target: str, state: State) -> list[Product]:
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

    def mark(self, target: str, product: Product, state: State) -> None:
        """Record what became of a product."""
        with self._db:
            self._db.execute(
                "UPDATE outbox SET state = ? WHERE target = ? AND day = ? AND version = ?",
                (state, target, str(product.day), product.version),
            )
