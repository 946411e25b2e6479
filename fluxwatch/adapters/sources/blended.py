"""The blended TROPOMI+GOSAT product. No catalogue has its footprints, so every orbit is fetched."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from fluxwatch.adapters.sources import Source
from fluxwatch.adapters.sources.buckets import Entry, listing
from fluxwatch.adapters.sources.store import Store
from fluxwatch.adapters.sources.tropomi import ORBIT_REST
from fluxwatch.adapters.sources.web import UnavailableError
from fluxwatch.adapters.tropomi.names import BLENDED, METHANE, parse_name
from fluxwatch.adapters.tropomi.subset import subset_name, trim_orbit
from fluxwatch.config.sources import Blended
from fluxwatch.core.windows import HOUR, INSTANT, Window, dates_of


def connect(source: Blended, store: Store) -> Source:
    """Return the source."""
    return _Blended(source, store)


@dataclass(frozen=True)
class _Blended:
    source: Blended
    store: Store

    def fetch(self, day: Window) -> list[str]:
        # Files are dated by their start, and an orbit takes under two hours.
        dates = dates_of(day.start - 2 * HOUR, day.end - INSTANT)
        entries = [one for when in dates for one in self._of(when)]
        missing = self.store.add(
            one.item(self.store.web, subset_name(one.name), trim_orbit)._replace(rest=ORBIT_REST)
            for one in entries
            if (name := parse_name(Path(one.name)))
            and name.start < day.end
            and name.end > day.start
            if not self.store.has(subset_name(one.name))
        )
        return [f"An orbit could not be had: {why}." for why in missing.values()]

    def probe(self, day: Window) -> str:
        if not (entries := self._of(when := dates_of(day.middle, day.middle)[0])):
            raise UnavailableError(
                f"it has no orbit of {when}; the product is a month or more late"
            )
        return f"{len(entries)} orbits on {when}, {sum(one.size for one in entries) / 1e6:.0f} MB"

    def _of(self, day: date) -> list[Entry]:
        prefix = f"data/{day:%Y-%m}/S5P_{BLENDED}_{METHANE}_{day:%Y%m%d}"
        return listing(self.store.web, self.source.url, prefix)
