"""The isoprene of plants or the NO of soils, hour by hour."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

from fluxwatch.adapters.land import LandMaps, MeganFluxes
from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.sources import BIOGENIC
from fluxwatch.core.windows import Window
from fluxwatch.errors import FluxwatchError
from fluxwatch.jobs.files import matching
from fluxwatch.jobs.prepare_exchange import driving, note_sunlight
from fluxwatch.products.record import DayRecord, Note
from fluxwatch.transport.air import Air
from fluxwatch.transport.canopy import isoprene, soil_no, sun_above

_KEY = "chemistry.biogenic"


class Biogenic:
    """The flux of "nmvoc" or "nox". The user's own files come before those of a source."""

    def __init__(self, settings: Settings, gas: str, grid: Grid) -> None:
        self._own, self._gas, self._grid = settings.chemistry.biogenic, gas, grid
        self._fetched = [settings.downloads_of("land")] if settings.sources.land else []
        self.sectors = [BIOGENIC]

    def on(
        self, day: date, weather: Sequence[Air], record: DayRecord, paths: set[Path]
    ) -> dict[str, Floats]:
        """Return ``[hour, y, x]`` in kg m-2 s-1 of isoprene or NO2, and add to ``paths`` read."""
        hours, instead = Window(weather[0].time, weather[-1].time), f"{_KEY}.fluxes"
        if self._own.fluxes:
            flux, read, texts = self._fluxes.hourly(hours, self._grid)
        else:
            land, read, texts = self._land.on(day)
            temperature, sunlight = driving(weather, self._grid, "The biogenic flux", instead)
            if self._gas == "nox":
                flux = soil_no(land, temperature)
            else:
                note_sunlight(weather, record, "the canopy")
                flux = isoprene(land, temperature, sunlight, sun_above(hours, self._grid))
        paths.update(read)
        record.notes += [Note(code=BIOGENIC, text=text) for text in texts]
        return {BIOGENIC: flux}

    def by_land_cover(self, day: date) -> dict[str, Floats]:
        """Return each class's share ``[y, x]`` of a cell's flux; MEGAN's files tell of none."""
        return {} if self._own.fluxes else self._land.on(day)[0].by_class(self._gas)

    @cached_property
    def _land(self) -> LandMaps:
        if not (paths := matching(self._own.land, f"{_KEY}.land") or matching(self._fetched)):
            raise FluxwatchError("The land's maps are not downloaded yet. Check [sources.land].")
        return LandMaps(paths, self._grid)

    @cached_property
    def _fluxes(self) -> MeganFluxes:
        return MeganFluxes(matching(self._own.fluxes, f"{_KEY}.fluxes"), self._gas)
