"""The first day of each CAMS greenhouse gas forecast, as the air that flows in."""

from dataclasses import dataclass
from datetime import date
from functools import partial

from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.datastore import Requests
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import Cams
from fluxwatch.core.windows import Window, dates_of

_DATASET = "cams-global-greenhouse-gas-forecasts"
_VARIABLES = {"ch4": "methane", "co2": "carbon_dioxide"}  # by their names in the files
_LEVELS = range(137, 28, -4)  # from the ground to 10 hPa
_STRIDE = 2  # its 0.1 degrees are finer than the model's cells


def connect(source: Cams, store: Store) -> Source:
    """Read the key."""
    return _Cams(store, Requests(source, store))


@dataclass(frozen=True)
class _Cams:
    store: Store
    requests: Requests

    def fetch(self, day: Window) -> list[str]:
        # A day's first instant is the last one taken from the forecast before.
        items = map(self._item, dates_of(day.start - 1, day.end - 1))
        missing = self.store.add(item for item in items if not self.store.has(item.name))
        return [f"{name} could not be had: {why}." for name, why in missing.items()]

    def probe(self, day: Window) -> str:
        return self.requests.probe()

    def _item(self, day: date) -> Item:
        gases = self.store.gases_from("cams")
        request = {
            "variable": [_VARIABLES[gas] for gas in gases],
            "model_level": [str(level) for level in _LEVELS],
            "date": [f"{day}/{day}"],
            "leadtime_hour": [str(hour) for hour in range(3, 25, 3)],
            "data_format": "netcdf_zip",
        }
        trim = partial(trim_maps, names=gases, stride=_STRIDE)
        return self.requests.item(f"cams.{'-'.join(gases)}.{day}.nc", _DATASET, request, trim)
