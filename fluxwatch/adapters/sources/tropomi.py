"""TROPOMI's orbits: the catalogue says which cross the domain, and a mirror has them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.copernicus import Account, Product, search
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.sources.web import DamagedError, ServiceError, UnavailableError
from fluxwatch.adapters.tropomi.names import PRODUCTS, formula, newest_versions, parse_name
from fluxwatch.adapters.tropomi.subset import subset_name, trim_orbit
from fluxwatch.config.roles import ORBITS, Role, role_of
from fluxwatch.config.sources import Tropomi
from fluxwatch.core.units import DAY
from fluxwatch.core.windows import EPOCH, HOUR, Window, seconds

_WEEK = 7 * 24 * HOUR
ORBIT_REST = DamagedError, 3  # days, or each look would fetch and discard the same orbits


def connect(source: Tropomi, store: Store) -> Source:
    """Prepare the account too, if there is one; it logs in only when the mirror fails."""
    account = Account(source.account, store.web.policy) if source.account else None
    roles = (role_of(gas, ORBITS) for gas in store.gases_from("tropomi"))
    return _Tropomi([_Orbits(role, source, store, account) for role in roles])


@dataclass(frozen=True)
class _Tropomi:
    products: list[_Orbits]

    def fetch(self, day: Window) -> list[str]:
        return [missing for one in self.products for missing in one.fetch(day)]

    def probe(self, day: Window) -> str:
        return ". ".join(one.probe(day) for one in self.products)


@dataclass(frozen=True)
class _Orbits:
    """Those of one gas."""

    role: Role
    source: Tropomi
    store: Store
    account: Account | None

    @property
    def _gas(self) -> str:
        return formula(PRODUCTS[self.role])

    def fetch(self, day: Window) -> list[str]:
        missing = self.store.add(
            Item(subset_name(one.name), partial(self._download, one), trim_orbit, ORBIT_REST)
            for one in self._best(day)
            if not self.store.has(subset_name(one.name))
        )
        if missing and self._is_dead(day):
            why = next(iter(missing.values()))
            raise ServiceError(
                f"of {self._gas} it has given no orbit in the week up to "
                f"{day.start.item():%Y-%m-%d} ({why})"
            )
        return [f"An orbit could not be had: {why}." for why in missing.values()]

    def probe(self, day: Window) -> str:
        # The oldest orbit of a week has had the time to reach the mirror.
        if not (found := self._best(Window(day.end - _WEEK, day.end))):
            raise UnavailableError(
                f"the catalogue lists no orbit over the domain in a whole week for {self._gas}"
            )
        if self.account:
            self.account.headers()
        url, listed = self._mirrored(found[0]), found[0].size
        if (size := self.store.web.part(url, 0, 7)[1]) != (listed or size):
            raise UnavailableError(f"{url} has {size:,} bytes where {listed:,} are listed")
        login = ", and the account logs in" * bool(self.account)
        return (
            f"{self._gas}: {len(found)} orbits in a week; "
            f"the mirror has the first, {size / 1e6:.0f} MB{login}"
        )

    def _is_dead(self, day: Window) -> bool:
        """Say whether a day's orbits are overdue, and none has come for a week either."""
        wait = self.store.settings.observations.satellites[self.role].wait_days * DAY
        if self.store.now.timestamp() < seconds(day.end - EPOCH) + wait:
            return False
        names = filter(
            None, map(parse_name, self.store.folder.glob(f"S5P_*{PRODUCTS[self.role]}*"))
        )
        return not any(day.end - _WEEK < name.end and name.start < day.end for name in names)

    def _best(self, window: Window) -> list[Product]:
        """Return the best version of each orbit, oldest first."""
        product = PRODUCTS[self.role]
        found = search(self.store.web, self.source.catalogue_url, product, window, self.store.grid)
        named = {Path(f"{Path(one.name).name.removesuffix('.nc')}.nc"): one for one in found}
        if odd := [path.name for path in named if parse_name(path) is None]:
            raise ServiceError(f"the catalogue lists {odd[0]}, which is not named like an orbit")
        best = [named[path]._replace(name=path.name) for path in newest_versions(named)[0]]
        return sorted(best, key=lambda one: one.name.partition(product)[2])

    def _mirrored(self, product: Product) -> str:
        name = parse_name(Path(product.name))
        assert name is not None
        folder = f"{name.stream}/{name.product}/{name.start.item():%Y/%m/%d}"
        return f"{self.source.url}/{folder}/{product.name}"

    def _download(self, product: Product, path: Path) -> None:
        try:
            self.store.web.download(
                self._mirrored(product), path, size=product.size, md5=product.md5
            )
        except UnavailableError, ServiceError:
            if self.account is None:
                raise
            path.unlink(missing_ok=True)
            self.account.download(product, path)
