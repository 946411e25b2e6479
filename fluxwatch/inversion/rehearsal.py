"""How much a run will learn, found by running the real filter quickly on a few days, repeated.

An ensemble's spread depends on where and how well it is observed, and hardly on what is observed.
So the mesh can be coarse, the same days can come again, and each observation is taken to agree with
the forecast.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.averaging import super_observations
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.regrid import regrid
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.day import first_ensemble, next_ensemble, priors_of
from fluxwatch.inversion.drivers import Drivers, Forecast, Samples, Surroundings
from fluxwatch.inversion.ensemble import Ensemble
from fluxwatch.inversion.forecast import BuiltInForecast
from fluxwatch.inversion.window import run_window
from fluxwatch.transport.air import Air
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import Mesh

_MOST_CELLS = 1500
_WEATHER_HOURS = 3  # between the instants that are kept, besides each window's ends


@dataclass(frozen=True)
class SampleDay:
    """A real day's inputs on the coarse mesh."""

    weather: list[Air]
    drivers: dict[str, Drivers]
    observations: list[dict[str, Observations]]  # by window and gas


class Rehearsal:
    """Add some days, and then run."""

    def __init__(self, settings: Settings, mesh: Mesh) -> None:
        self._settings, self._fine, self._days = settings, mesh.grid, list[SampleDay]()
        factor = max(2.0, np.sqrt(mesh.grid.size / _MOST_CELLS))
        x_edges, y_edges = (
            np.linspace(edges[0], edges[-1], max(round((edges.size - 1) / factor), 3) + 1)
            for edges in (mesh.grid.x_edges, mesh.grid.y_edges)
        )
        self._mesh = replace(mesh, grid=Grid(x_edges, y_edges, mesh.grid.projection))

    def add(
        self,
        weather: Sequence[Air],
        drivers: Mapping[str, Drivers],
        seen: Sequence[Mapping[str, Observations]],
    ) -> None:
        """Keep a coarse copy of a day's inputs."""
        step = np.gcd(_WEATHER_HOURS, self._settings.filter.window_hours) * HOUR
        airs = [self._coarse_air(air) for air in weather if not (air.time - weather[0].time) % step]
        coarse = {gas: self._coarsened(one) for gas, one in drivers.items()}
        merged = [{gas: self._merged(one) for gas, one in part.items()} for part in seen]
        self._days.append(SampleDay(airs, coarse, merged))

    def run(self, days: int, on_day: Callable[[int], None]) -> dict[str, tuple[Floats, Floats]]:
        """Return each gas's oldest log factors at the end, and its free ones, on the fine grid."""
        settings, start, ensemble = self._settings, self._days[0].weather[0].time, Ensemble()
        for number, sample in zip(range(days), cycle(self._days)):
            day = Window(start + 24 * number * HOUR, start + 24 * (number + 1) * HOUR)
            shift = day.start - sample.weather[0].time
            weather = [replace(air, time=air.time + shift) for air in sample.weather]
            forecast = BuiltInForecast(settings, self._mesh, weather, sample.drivers)
            priors, agreeing = priors_of(forecast), partial(_agreeing, forecast)
            if number:
                ensemble = next_ensemble(ensemble, priors, day)
            else:
                fields = dict.fromkeys(priors, np.zeros(self._mesh.shape)) | self._mean_air(sample)
                ensemble = first_ensemble(forecast, day, fields, repeats=1)
            windows = day.split(settings.filter.window_hours)
            for window, seen in zip(windows, sample.observations, strict=True):
                moved = {
                    gas: replace(one, start=one.start + shift, end=one.end + shift)
                    for gas, one in seen.items()
                }
                ensemble, _ = run_window(ensemble, window, moved, agreeing, priors)
            on_day(number + 1)
        return {
            gas: (self._refined(state.log_factors[-1]), self._refined(state.free_log_factors[-1]))
            for gas, state in ensemble.items()
            if gas in settings.species.gases
        }

    def _mean_air(self, day: SampleDay) -> dict[str, Floats]:
        """Return the chemistry's species as they flow in, if there is any chemistry."""
        around = next(filter(None, (one.surroundings for one in day.drivers.values())), None)
        inflows = around.inflows if around else {}
        flat = np.ones(self._mesh.grid.shape)
        return {name: one.shared[0, :, :1, None] * flat for name, one in inflows.items()}

    def _coarse_air(self, air: Air) -> Air:
        maps: dict[str, Any] = {
            name: self._mean(one) for name, one in vars(air).items() if isinstance(one, np.ndarray)
        }
        return replace(air, **maps)

    def _coarsened(self, drivers: Drivers) -> Drivers:
        fine = drivers.sources
        sources = replace(fine, scaled=self._mean(fine.scaled), fixed=self._mean(fine.fixed))
        hourly = {
            sector: self._mean(factors * fine.scaled[sector])
            / np.where(sources.scaled[sector] == 0, 1, sources.scaled[sector])
            for sector, factors in drivers.hourly.items()
        }
        if around := drivers.surroundings:
            inflows = {
                name: Inflow.uniform(self._mesh.shape, one.shared.mean(axis=(0, 2))[:, None, None])
                for name, one in around.inflows.items()
            }
            around = Surroundings(inflows, self._mean(around.land))
        return Drivers(sources, Inflow.uniform(self._mesh.shape), hourly, around)

    def _mean(self, maps: Floats) -> Floats:
        """Average ``[..., y, x]`` over the coarse cells."""
        each = maps.reshape(-1, *self._fine.shape)
        means = [regrid(Field(self._fine, one), self._mesh.grid) for one in each]
        return np.reshape(means, (*maps.shape[:-2], *self._mesh.grid.shape)).astype(maps.dtype)

    def _merged(self, seen: Observations) -> Observations:
        """Join a satellite's columns in each coarse cell into one that weighs as much as all."""
        columns = seen[is_satellite := seen.on(Platform.SATELLITE)]
        columns = replace(columns, count=np.ones(len(columns)))
        joined = super_observations(columns, self._mesh.grid, correlation=0.0, floor=0.0)
        return Observations.join([seen[~is_satellite], joined])

    def _refined(self, logs: Floats) -> Floats:
        coarse = self._mesh.grid
        rows = np.searchsorted(coarse.y_edges, self._fine.y) - 1
        return logs[:, rows[:, None], np.searchsorted(coarse.x_edges, self._fine.x) - 1]


def _agreeing(
    forecast: Forecast, ensemble: Ensemble, window: Window, seen: Mapping[str, Observations]
) -> dict[str, Samples]:
    agreeing = {}
    for gas, samples in forecast(ensemble, window, seen).items():
        shift = seen[gas].value - samples.equivalents.mean(axis=1)
        agreeing[gas] = replace(samples, equivalents=samples.equivalents + shift[:, None])
    return agreeing
