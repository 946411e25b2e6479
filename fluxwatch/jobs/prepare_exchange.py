"""CO2's exchange with the land and the sea, hour by hour."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory.exchange import Exchange
from fluxwatch.adapters.vegetation import VegetationMaps, read_parameters
from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.sources import AIR_SEA, RESPIRATION, UPTAKE
from fluxwatch.core.windows import Window
from fluxwatch.errors import FluxwatchError
from fluxwatch.jobs.files import matching
from fluxwatch.products.record import DayRecord, Note
from fluxwatch.transport.air import USUAL_CLEARNESS, Air
from fluxwatch.transport.biosphere import TABLES, Parameters, hourly_weather, vprm

_KEY = "species.co2"


class Exchanges:
    """The user's own files come before those of a source."""

    def __init__(self, settings: Settings, grid: Grid) -> None:
        assert settings.species.co2 is not None
        self._gas, self._grid = settings.species.co2, grid
        fetches = settings.sources.carbontracker is not None
        self._fetched = [settings.downloads_of("carbontracker")] if fetches else []
        self.sectors = [UPTAKE, RESPIRATION] + [AIR_SEA] * bool(self._gas.ocean or self._fetched)

    def on(
        self, day: date, weather: Sequence[Air], record: DayRecord, paths: set[Path]
    ) -> dict[str, Floats]:
        """Return each sector's ``[hour, y, x]`` in kg m-2 s-1, and add to the ``paths`` read."""

        def noted(read: list[Path], texts: list[str]) -> None:
            paths.update(read)
            record.notes += [Note(code="exchange", text=text) for text in texts]

        hours, land = Window(weather[0].time, weather[-1].time), self._gas.biosphere
        if land.vegetation:
            vegetation, read, texts = self._vegetation.on(day)
            noted([*read, land.parameter_table] if land.parameter_table else read, texts)
            instead = f"{_KEY}.biosphere.fluxes in place of vegetation"
            drivers = driving(weather, self._grid, "VPRM", instead)
            note_sunlight(weather, record, "VPRM")
            parts = vprm(vegetation, self._parameters, *drivers)
        else:
            net, read, texts = self._land.hourly(hours, self._grid)
            noted(read, texts)
            parts = np.minimum(net, 0), np.maximum(net, 0)
        fluxes = dict(zip((UPTAKE, RESPIRATION), parts, strict=True))
        if AIR_SEA in self.sectors:
            fluxes[AIR_SEA], read, texts = self._sea.hourly(hours, self._grid)
            noted(read, texts)
        return fluxes

    @cached_property
    def _vegetation(self) -> VegetationMaps:
        paths = matching(self._gas.biosphere.vegetation, f"{_KEY}.biosphere.vegetation")
        return VegetationMaps(paths, self._grid)

    @cached_property
    def _parameters(self) -> Parameters:
        land = self._gas.biosphere
        return read_parameters(path) if (path := land.parameter_table) else TABLES[land.parameters]

    @cached_property
    def _land(self) -> Exchange:
        own = matching(self._gas.biosphere.fluxes, f"{_KEY}.biosphere.fluxes")
        return Exchange(own or matching(self._fetched), "biosphere")

    @cached_property
    def _sea(self) -> Exchange:
        own = matching(self._gas.ocean, f"{_KEY}.ocean")
        return Exchange(own or matching(self._fetched), "ocean")


def driving(weather: Sequence[Air], grid: Grid, model: str, instead: str) -> tuple[Floats, Floats]:
    """Return each hour's temperature and sunlight for a model of the land, or say what to do."""
    temperature, sunlight = hourly_weather(weather, grid)
    if np.isnan(temperature).any():
        raise FluxwatchError(
            f"{model} needs the temperature, which the weather lacks for all or part of the day. "
            f"Add it to weather.files, or give {instead}."
        )
    return temperature, sunlight


def note_sunlight(weather: Sequence[Air], record: DayRecord, model: str) -> None:
    """Add a caveat if a model of the land had to be given usual clouds."""
    if not all(air.knows_sunlight for air in weather[1:]):
        text = f"For all or part of the day the weather has no sunlight, so {model} was given"
        record.note("no_sunlight", f"{text} {USUAL_CLEARNESS:.0%} of that above the air.")
