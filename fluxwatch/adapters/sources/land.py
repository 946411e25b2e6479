"""CLM4's plant types and MODIS's leaf area, from GEOS-Chem's bucket."""

from dataclasses import dataclass
from functools import partial

from fluxwatch.adapters.land.legends import PFT, XLAI
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.buckets import Entry, entry
from fluxwatch.adapters.sources.store import Store
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import Land
from fluxwatch.core.windows import Window

# Each file's key and variables, as GEOS-Chem's settings name them. 2020 is their last year.
_FILES = {
    "plant_types.nc": ("HEMCO/MEGAN/v2018-05/CLM4_PFT.geos.025x03125.v201805.nc", tuple(PFT)),
    "leaf_area.nc": ("HEMCO/Yuan_XLAI/v2021-06/Yuan_proc_MODIS_XLAI.025x025.2020.nc", XLAI),
}


def connect(source: Land, store: Store) -> Source:
    """Return the source."""
    return _Land(source, store)


@dataclass(frozen=True)
class _Land:
    source: Land
    store: Store

    def fetch(self, day: Window) -> list[str]:
        self.store.require(
            self._entry(name).item(self.store.web, name, partial(trim_maps, names=names))
            for name, (_, names) in _FILES.items()
            if not self.store.has(name)
        )
        return []

    def probe(self, day: Window) -> str:
        size = sum(self._entry(name).size for name in _FILES)
        return f"it has plant types and leaf area, {size / 1e6:.0f} MB"

    def _entry(self, name: str) -> Entry:
        return entry(self.store.web, self.source.url, _FILES[name][0])
