"""EDGAR's yearly maps of methane, one zip for each sector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.sources.web import AbsentError, ServiceError
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import Edgar
from fluxwatch.core.windows import Window

SECTORS = (
    *("PRO_COAL", "PRO_GAS", "PRO_OIL", "REF_TRF", "ENE", "IND", "RCO", "CHE", "IRO"),
    *("TRO", "TNR_Other", "TNR_Ship", "ENF", "MNM", "AGS", "AWB", "SWD_LDF", "SWD_INC", "WWT"),
)
#: What it holds beyond the sectors, such as aviation or one that a release lacks, becomes "other".
TOTAL = "TOTALS"
FUELS = "PRO_FFF"  # coal, gas and oil together


def connect(source: Edgar, store: Store) -> Source:
    """Return the source."""
    return _Edgar(source, store)


@dataclass(frozen=True)
class _Edgar:
    source: Edgar
    store: Store

    def fetch(self, day: Window) -> list[str]:
        if not self.store.has((total := self._item(TOTAL)).name):
            self.store.require([total])
        absent = self._add(SECTORS)
        if any(sector.startswith("PRO_") for sector in absent):
            self._add([FUELS])
        if not absent:
            return []
        return [f"EDGAR has no map of {', '.join(absent)}; any such sources are in a wider sector."]

    def _add(self, sectors: Sequence[str]) -> list[str]:
        """Return those that the release lacks, which are asked for again only by hand."""
        items = {one: self._item(one)._replace(rest=(AbsentError, math.inf)) for one in sectors}
        missing = self.store.add(one for one in items.values() if not self.store.has(one.name))
        for error in missing.values():
            if not isinstance(error, AbsentError):
                raise error
        return [sector for sector, item in items.items() if item.name in missing]

    def probe(self, day: Window) -> str:
        start, size = self.store.web.part(url := self._url(TOTAL), 0, 1)
        if start != b"PK":
            raise ServiceError(f"{url} is no zip")
        return f"{self.source.release} has {self.source.year}, {size / 1e6:.0f} MB for the total"

    def _stem(self, sector: str) -> str:
        return f"{self.source.release}_CH4_{self.source.year}_{sector}_flx"

    def _url(self, sector: str) -> str:
        folder = f"{self.source.url}/{self.source.release}/CH4/{sector}/flx_nc"
        return f"{folder}/{self._stem(sector)}_nc.zip"

    def _item(self, sector: str) -> Item:
        download = partial(self.store.web.download, self._url(sector))
        return Item(f"{self._stem(sector)}.nc", download, partial(trim_maps, names=["fluxes"]))
