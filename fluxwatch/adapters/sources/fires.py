"""Methane from fires: GFED4's burnt dry matter in GEOS-Chem's bucket, times emission factors."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import xarray as xr

from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.buckets import Entry, entry
from fluxwatch.adapters.sources.store import PARTS, Store
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import Fires
from fluxwatch.core.windows import Window

#: g of CH4 per kg of dry matter (van der Werf et al. 2017, table 1). Crop burning is EDGAR's.
FACTORS = {"DM_SAVA": 1.94, "DM_BORF": 5.96, "DM_TEMP": 3.36, "DM_DEFO": 5.07, "DM_PEAT": 20.8}
_NAME = "gfed_fires.nc"
_MONTHS = range(1, 13)


def connect(source: Fires, store: Store) -> Source:
    """Return the source."""
    return _Fires(source, store)


@dataclass(frozen=True)
class _Fires:
    source: Fires
    store: Store

    def fetch(self, day: Window) -> list[str]:
        if not self.store.has(_NAME):
            trim = partial(trim_maps, names=list(FACTORS))
            for year in self.source.years:
                self.store.require(
                    self._entry(year, month).item(self.store.web, _part(year, month), trim)
                    for month in _MONTHS
                    if not self.store.has(_part(year, month))
                )
            self.store.write(_NAME, self._write_means)
            shutil.rmtree(self.store.folder / PARTS)
        return []

    def probe(self, day: Window) -> str:
        size = self._entry(year := max(self.source.years), 12).size
        return f"it has GFED4 up to the end of {year}, {size / 1e6:.0f} MB a month"

    def _entry(self, year: int, month: int) -> Entry:
        key = f"HEMCO/GFED4/v2023-03/{year}/GFED4_gen.025x025.{year}{month:02}.nc"
        return entry(self.store.web, self.source.url, key)

    def _write_means(self, path: Path) -> None:
        years = self.source.years
        means = [
            xr.concat([self._methane(year, month) for year in years], "year").mean("year")
            for month in _MONTHS
        ]
        fires = xr.concat(means, "month").astype("float32")
        fires.attrs = {
            "units": "kg m-2 s-1",
            "substance": "CH4",
            "long_name": f"emission from fires, the mean of {', '.join(map(str, years))}",
        }
        fires.to_dataset(name="fires").to_netcdf(path, encoding={"fires": {"zlib": True}})

    def _methane(self, year: int, month: int) -> xr.DataArray:
        burnt = xr.load_dataset(self.store.folder / _part(year, month), decode_times=False)
        by_kind = [burnt[name].fillna(0) * factor / 1e3 for name, factor in FACTORS.items()]
        return xr.concat(by_kind, "kind").sum("kind").squeeze(drop=True)


def _part(year: int, month: int) -> str:
    return f"{PARTS}/{year}-{month:02}.nc"
