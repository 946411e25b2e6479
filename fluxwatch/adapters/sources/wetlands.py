"""WetCHARTs' wetland methane, from GEOS-Chem's bucket."""

from dataclasses import dataclass
from functools import partial

from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.buckets import Entry, entry
from fluxwatch.adapters.sources.store import Store
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import Wetlands
from fluxwatch.core.windows import Window

KEY = "HEMCO/CH4/v2024-01/JPL_WetCharts/HEensemble/JPL_WetCharts_2010-2019.Ensemble_Mean.0.5x0.5.nc"
_NAME = "wetcharts.nc"
# GEOS-Chem takes the unit from its own settings, whatever the file says; this is the one there.
_LABELS = {"sector": "wetlands", "substance": "CH4", "units": "molec/cm2/s"}


def connect(source: Wetlands, store: Store) -> Source:
    """Return the source."""
    return _Wetlands(source, store)


@dataclass(frozen=True)
class _Wetlands:
    source: Wetlands
    store: Store

    def fetch(self, day: Window) -> list[str]:
        if not self.store.has(_NAME):
            trim = partial(trim_maps, names=["emi_ch4"], labels=_LABELS)
            self.store.require([self._entry().item(self.store.web, _NAME, trim)])
        return []

    def probe(self, day: Window) -> str:
        return f"it has WetCHARTs, {self._entry().size / 1e6:.0f} MB"

    def _entry(self) -> Entry:
        return entry(self.store.web, self.source.url, KEY)
