"""The first day of CAMS's forecasts of greenhouse gases and composition, as inflow."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import chain

from fluxwatch.adapters.cams import CHEMISTRY, download_name
from fluxwatch.adapters.lumping import CAMS_GASES
from fluxwatch.adapters.mixture import trim_mixture
from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.datastore import Requests
from fluxwatch.adapters.sources.store import Item, Store
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.config.sources import Cams
from fluxwatch.core.windows import INSTANT, Window, dates_of

_GREENHOUSE = "cams-global-greenhouse-gas-forecasts"
_COMPOSITION = "cams-global-atmospheric-composition-forecasts"
_VARIABLES = {"ch4": "methane", "co2": "carbon_dioxide"}  # by their names in the files
_LEVELS = range(137, 28, -4)  # from the ground to 10 hPa
_STRIDE = 2  # the greenhouse gases' 0.1 degrees are finer than the model's cells


def connect(source: Cams, store: Store) -> Source:
    """Read the key."""
    return _Cams(store, Requests(source, store))


@dataclass(frozen=True)
class _Cams:
    store: Store
    requests: Requests

    def fetch(self, day: Window) -> list[str]:
        # A day's first instant is the last one taken from the forecast before.
        items = chain(*map(self._items, dates_of(day.start - INSTANT, day.end - INSTANT)))
        missing = self.store.add(item for item in items if not self.store.has(item.name))
        return [f"{name} could not be had: {why}." for name, why in missing.items()]

    def probe(self, day: Window) -> str:
        return self.requests.probe()

    def _items(self, day: date) -> Iterator[Item]:
        gases = self.store.gases_from("cams")
        request = {
            "model_level": [str(level) for level in _LEVELS],
            "date": [f"{day}/{day}"],
            "leadtime_hour": [str(hour) for hour in range(3, 25, 3)],
            "data_format": "netcdf_zip",
        }
        if lasting := [gas for gas in gases if gas in _VARIABLES]:
            wanted = {"variable": [_VARIABLES[gas] for gas in lasting]}
            trim = partial(trim_maps, names=lasting, stride=_STRIDE)
            yield self.requests.item(
                download_name(lasting, day), _GREENHOUSE, wanted | request, trim
            )
        if set(gases) & set(REACTIVE):
            variables = [gas.requested_as for gas in CAMS_GASES.values()]
            wanted = {"variable": variables, "type": ["forecast"], "time": ["00:00"]}
            name, trim = download_name([CHEMISTRY], day), partial(trim_mixture, names=[*CAMS_GASES])
            yield self.requests.item(name, _COMPOSITION, wanted | request, trim)
