"""ERA5 from the Climate Data Store: three files a day, which the store crops."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from fluxwatch.adapters.netcdf import REPLACE
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.datastore import Requests
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.weather import weather_times
from fluxwatch.config.sources import Era5
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window, dates_of
from fluxwatch.errors import InputError

_LATENCY = timedelta(6)  # after which ERA5T has the whole of a day
_LEVELS = (*range(1000, 799, -25), *range(750, 99, -50), 70, 50, 30, 20, 10)  # hPa
_ON_LEVELS = "u_component_of_wind", "v_component_of_wind", "temperature", "specific_humidity"
_SINGLE = "surface_pressure", "2m_temperature", "boundary_layer_height"
_SUMS = "convective_precipitation", "surface_solar_radiation_downwards"


def connect(source: Era5, store: Store) -> Source:
    """Read the key."""
    return _Era5(store, Requests(source, store))


@dataclass(frozen=True)
class _Era5:
    store: Store
    requests: Requests

    def fetch(self, day: Window) -> list[str]:
        first, last = dates_of(day.start, day.end)
        if self.store.now.date() < last + _LATENCY:
            return [f"ERA5 will have it on {last + _LATENCY}."]
        items = (item for one in (first, last) for item in self._items(one))
        missing = self.store.add(item for item in items if not self.store.has(item.name))
        return [f"{name} could not be had: {why}." for name, why in missing.items()]

    def probe(self, day: Window) -> str:
        return self.requests.probe()

    def _items(self, day: date) -> list[Item]:
        top = max(level for level in _LEVELS if level <= self.store.settings.domain.top_hpa)
        levels = [str(level) for level in _LEVELS if level >= top]
        request = {
            "product_type": ["reanalysis"],
            "year": [f"{day:%Y}"],
            "month": [f"{day:%m}"],
            "day": [f"{day:%d}"],
            "time": [f"{hour:02}:00" for hour in range(24)],
            "data_format": "netcdf",
            "download_format": "unarchived",
        }
        kinds: dict[str, dict[str, Sequence[str]]] = {
            "pressure-levels": {"variable": _ON_LEVELS, "pressure_level": levels},
            "single-levels": {"variable": _SINGLE},
            # Asked for together with instants, a sum over the hour would come apart in a zip.
            "single-levels.sums": {"variable": _SUMS},
        }
        return [
            self.requests.item(
                f"era5.{day}.{kind}.nc",
                f"reanalysis-era5-{kind.split('.')[0]}",
                request | own,
                _keep_if_whole,
            )
            for kind, own in kinds.items()
        ]


def _keep_if_whole(raw: Path, target: Path, grid: Grid) -> None:
    """Refuse a day of which the store has given only the hours that it has so far."""
    if (hours := weather_times(raw).size) < 24:
        raise InputError(raw, f"it has only {hours} of the day's hours", REPLACE)
    shutil.copyfile(raw, target)
