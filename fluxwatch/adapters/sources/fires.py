"""Fires: GFED4's burnt dry matter in GEOS-Chem's bucket, times emission factors."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import xarray as xr

from fluxwatch.adapters.inventory.gfed import FACTORS, factors_of
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.buckets import Entry, entry
from fluxwatch.adapters.sources.store import PARTS, Store
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import Fires
from fluxwatch.core.windows import Window

_KINDS = [f"DM_{kind}" for kind in FACTORS["co2"]]
_MONTHS = range(1, 13)


def connect(source: Fires, store: Store) -> Source:
    """Return the source."""
    return _Fires(source, store)


@dataclass(frozen=True)
class _Fires:
    source: Fires
    store: Store

    def fetch(self, day: Window) -> list[str]:
        gases = self.store.gases_from("fires")
        if lacking := [gas for gas in gases if not self.store.has(_name(gas))]:
            trim = partial(trim_maps, names=_KINDS)
            for year in self.source.years:
                self.store.require(
                    self._entry(year, month).item(self.store.web, _part(year, month), trim)
                    for month in _MONTHS
                    if not self.store.has(_part(year, month))
                )
            for gas in lacking:
                self.store.write(_name(gas), partial(self._write_means, gas))
            shutil.rmtree(self.store.folder / PARTS)
        return []

    def probe(self, day: Window) -> str:
        size = self._entry(year := max(self.source.years), 12).size
        return f"it has GFED4 up to the end of {year}, {size / 1e6:.0f} MB a month"

    def _entry(self, year: int, month: int) -> Entry:
        key = f"HEMCO/GFED4/v2023-03/{year}/GFED4_gen.025x025.{year}{month:02}.nc"
        return entry(self.store.web, self.source.url, key)

    def _write_means(self, gas: str, path: Path) -> None:
        years = self.source.years
        means = [
            xr.concat([self._emission(gas, year, month) for year in years], "year").mean("year")
            for month in _MONTHS
        ]
        fires = xr.concat(means, "month").astype("float32")
        fires.attrs = {
            "units": "kg m-2 s-1",
            "substance": gas.upper(),
            "long_name": f"emission from fires, the mean of {', '.join(map(str, years))}",
        }
        fires.to_dataset(name="fires").to_netcdf(path, encoding={"fires": {"zlib": True}})

    def _emission(self, gas: str, year: int, month: int) -> xr.DataArray:
        burnt = xr.load_dataset(self.store.folder / _part(year, month), decode_times=False)
        factors = factors_of(gas, crops=gas == "co2")  # EDGAR has their methane, but not their CO2
        by_kind = [burnt[f"DM_{kind}"].fillna(0) * grams / 1e3 for kind, grams in factors.items()]
        return xr.concat(by_kind, "kind").sum("kind").squeeze(drop=True)


def _name(gas: str) -> str:
    return f"gfed_fires_{gas}.nc"


def _part(year: int, month: int) -> str:
    return f"{PARTS}/{year}-{month:02}.nc"
