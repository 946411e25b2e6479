"""Fires: GFED4's burnt dry matter in GEOS-Chem's bucket, times emission factors."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import xarray as xr

from fluxwatch.adapters.inventory.fires import CROP_FIRES, FIRES
from fluxwatch.adapters.inventory.gfed import FACTORS, factors_of
from fluxwatch.adapters.inventory.names import formula
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.buckets import Entry, entry
from fluxwatch.adapters.sources.store import PARTS, Store
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.chemistry import REACTIVE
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
        # EDGAR has the methane of burning fields, but not their CO2. Inventories of the other gases
        # differ, so there it is a sector that a run can leave out.
        sectors = {FIRES: factors_of(gas, crops=gas == "co2")}
        sectors |= {CROP_FIRES: {"AGRI": FACTORS[gas]["AGRI"]}} if gas in REACTIVE else {}
        years = ", ".join(map(str, self.source.years))
        labels = {
            "units": "kg NO2 m-2 s-1" if gas == "nox" else "kg m-2 s-1",
            "substance": formula(gas),
            "long_name": f"emission from fires, the mean of {years}",
        }
        means = {name: self._means(one).assign_attrs(labels) for name, one in sectors.items()}
        xr.Dataset(means).to_netcdf(path, encoding={name: {"zlib": True} for name in means})

    def _means(self, factors: dict[str, float]) -> xr.DataArray:
        years = self.source.years
        means = [
            xr.concat([self._emission(factors, year, month) for year in years], "year").mean("year")
            for month in _MONTHS
        ]
        return xr.concat(means, "month").astype("float32").drop_attrs(deep=False)

    def _emission(self, factors: dict[str, float], year: int, month: int) -> xr.DataArray:
        burnt = xr.load_dataset(self.store.folder / _part(year, month), decode_times=False)
        by_kind = [burnt[f"DM_{kind}"].fillna(0) * grams / 1e3 for kind, grams in factors.items()]
        return xr.concat(by_kind, "kind").sum("kind").squeeze(drop=True)


def _name(gas: str) -> str:
    return f"gfed_fires_{gas}.nc"


def _part(year: int, month: int) -> str:
    return f"{PARTS}/{year}-{month:02}.nc"
