"""EDGAR's yearly maps, one zip for each gas and sector."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from fluxwatch.adapters.inventory.names import formula
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.sources.web import AbsentError, ServiceError
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import Edgar
from fluxwatch.core.windows import Window

#: Those of methane.
SECTORS = (
    *("PRO_COAL", "PRO_GAS", "PRO_OIL", "REF_TRF", "ENE", "IND", "RCO", "CHE", "IRO"),
    *("TRO", "TNR_Other", "TNR_Ship", "ENF", "MNM", "AGS", "AWB", "SWD_LDF", "SWD_INC", "WWT"),
)
#: Those of fossil CO2. What burnt or rotten plants give is another substance, CO2bio.
CO2_SECTORS = (
    *("PRO_FFF", "REF_TRF", "ENE", "IND", "RCO", "NMM", "CHE", "IRO", "NFE", "NEU", "PRU_SOL"),
    *("TRO", "TNR_Other", "TNR_Ship", "TNR_Aviation_LTO", "TNR_Aviation_CDS", "TNR_Aviation_CRS"),
    *("AGS", "SWD_INC"),
)
_BURNING = (
    *("PRO_FFF", "REF_TRF", "ENE", "IND", "RCO", "CHE", "IRO", "FOO_PAP", "AWB", "SWD_INC"),
    *("TRO", "TNR_Other", "TNR_Ship", "TNR_Aviation_LTO", "TNR_Aviation_CDS", "TNR_Aviation_CRS"),
)
#: Those of the air pollutants, which have a release of their own.
_POLLUTANTS = {
    "NOx": (*_BURNING, "NFE", "AGS", "MNM"),
    "NMVOC": (*_BURNING, "NMM", "PRU_SOL", "AGS", "MNM", "SWD_LDF", "WWT"),
    "CO": (*_BURNING, "NMM", "NFE"),
}
_SECTORS_OF = {"CH4": SECTORS, "CO2": CO2_SECTORS, **_POLLUTANTS}
#: What it holds beyond the sectors, such as one that a release lacks, becomes "other".
TOTAL = "TOTALS"
FUELS = "PRO_FFF"  # coal, gas and oil together


def connect(source: Edgar, store: Store) -> Source:
    """Return the source."""
    return _Edgar([_Gas(source, store, formula(gas)) for gas in store.gases_from("edgar")])


@dataclass(frozen=True)
class _Edgar:
    gases: Sequence[_Gas]

    def fetch(self, day: Window) -> list[str]:
        return [sentence for gas in self.gases for sentence in gas.fetch()]

    def probe(self, day: Window) -> str:
        return "; ".join(gas.probe() for gas in self.gases)


@dataclass(frozen=True)
class _Gas:
    source: Edgar
    store: Store
    substance: str  # as EDGAR spells it

    @property
    def release(self) -> str:
        source = self.source
        return source.pollutant_release if self.substance in _POLLUTANTS else source.release

    @property
    def year(self) -> int:
        return self.source.pollutant_year if self.substance in _POLLUTANTS else self.source.year

    def fetch(self) -> list[str]:
        if not self.store.has((total := self._item(TOTAL)).name):
            self.store.require([total])
        absent = self._add(_SECTORS_OF[self.substance])
        if any(sector.startswith("PRO_") and sector != FUELS for sector in absent):
            self._add([FUELS])
        if not absent:
            return []
        lack = f"EDGAR has no {self.substance} map of {', '.join(absent)}"
        return [f"{lack}; any such sources are in a wider sector."]

    def _add(self, sectors: Sequence[str]) -> list[str]:
        """Return those that the release lacks, which are asked for again only by hand."""
        items = {one: self._item(one)._replace(rest=(AbsentError, math.inf)) for one in sectors}
        missing = self.store.add(one for one in items.values() if not self.store.has(one.name))
        for error in missing.values():
            if not isinstance(error, AbsentError):
                raise error
        return [sector for sector, item in items.items() if item.name in missing]

    def probe(self) -> str:
        start, size = self.store.web.part(url := self._url(TOTAL), 0, 1)
        if start != b"PK":
            raise ServiceError(f"{url} is no zip")
        held = f"{self.release} has {self.substance} of {self.year}"
        return f"{held}, {size / 1e6:.0f} MB for the total"

    def _stem(self, sector: str) -> str:
        # The files in the folder v81_FT2022_AP_new begin with v8.1_FT2022_AP.
        release = re.sub(r"^v(\d)(\d)_", r"v\1.\2_", self.release).removesuffix("_new")
        return f"{release}_{self.substance}_{self.year}_{sector}_flx"

    def _url(self, sector: str) -> str:
        folder = f"{self.source.url}/{self.release}/{self.substance}/{sector}/flx_nc"
        return f"{folder}/{self._stem(sector)}_nc.zip"

    def _item(self, sector: str) -> Item:
        download = partial(self.store.web.download, self._url(sector))
        labels = {"substance": self.substance}
        labels |= {"comment": "NOx expressed as NO2"} if self.substance == "NOx" else {}
        trim = partial(trim_maps, names=["fluxes"], labels=labels)
        return Item(f"{self._stem(sector)}.nc", download, trim)
