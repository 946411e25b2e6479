"""CarbonTracker's CO2 fluxes of land and sea: a file a day, with eight means of three hours."""

import calendar
from dataclasses import dataclass
from datetime import date
from functools import partial

from fluxwatch.adapters.netcdf import SIGNATURES
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.sources.web import ServiceError
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import CarbonTracker
from fluxwatch.core.windows import Window, dates_of

_VARIABLES = "bio_flux_opt", "ocn_flux_opt"  # its fossil fuels and fires come from other sources


def connect(source: CarbonTracker, store: Store) -> Source:
    """Return the source."""
    return _CarbonTracker(source, store)


@dataclass(frozen=True)
class _CarbonTracker:
    source: CarbonTracker
    store: Store

    def fetch(self, day: Window) -> list[str]:
        # Two dates can share a file, around a 29 February that the year lacks.
        names = sorted(set(map(self._name, dates_of(day.start, day.end))))
        self.store.require(self._item(name) for name in names if not self.store.has(name))
        return []

    def probe(self, day: Window) -> str:
        # A release ends in the middle of a year, so only the year's last day shows it to be whole.
        url = self._url(self._name(date(self.source.year, 12, 31)))
        start, size = self.store.web.part(url, 0, 3)
        if start not in SIGNATURES:
            raise ServiceError(f"{url} is no netCDF file")
        return f"{self.source.release} has {self.source.year}, {size / 1e6:.0f} MB a day"

    def _name(self, day: date) -> str:
        """Name the file of the same calendar day in the chosen year."""
        _, last = calendar.monthrange(self.source.year, day.month)
        same = date(self.source.year, day.month, min(day.day, last))
        return f"{self.source.release}.flux1x1.{same:%Y%m%d}.nc"

    def _url(self, name: str) -> str:
        return f"{self.source.url}/{self.source.release}/fluxes/three-hourly/{name}"

    def _item(self, name: str) -> Item:
        # NOAA's files name no gas, and their product only in addresses.
        trim = partial(
            trim_maps,
            names=_VARIABLES,
            labels={"substance": "CO2"},
            file_labels={"title": f"CarbonTracker {self.source.release}"},
        )
        return Item(name, partial(self.store.web.download, self._url(name)), trim)
