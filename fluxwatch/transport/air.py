"""Weather put onto the model's cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field, Weather
from fluxwatch.core.grid import Grid, rotate
from fluxwatch.core.interpolate import levels_on, surface_on
from fluxwatch.core.sun import unclouded
from fluxwatch.core.units import DRY_AIR_GAS_CONSTANT, GRAVITY
from fluxwatch.core.windows import Window, solar_hour
from fluxwatch.transport.convection import cloud_top, updraught
from fluxwatch.transport.mesh import STANDARD_SCALE_HEIGHT, Mesh

MixingSource = Literal["weather", "diagnosed", "default"]

NIGHT_DEPTH, DAY_DEPTH = 200.0, 1200.0  # m; the default mixing depths
_CRITICAL_RICHARDSON = 0.25  # Seidel et al. (2012), JGR 117, D17106
_SHALLOWEST = 30.0  # m
USUAL_CLEARNESS = 0.55  # the globe's mean
_TWILIGHT = 10.0  # W m-2; under a weaker sun, the share that gets through cannot be told


@dataclass(frozen=True)
class Air:
    """What transport needs to know of one instant. Arrays are ``[y, x]`` unless stated."""

    time: np.datetime64
    surface_pressure: Floats  # Pa
    column_mass: Floats  # kg m-2 of dry air below the model's top
    u: Floats  # m s-1 along the grid's x axis, [level, y, x]
    v: Floats  # m s-1 along its y axis, [level, y, x]
    scale_height: Floats  # m, of the air near the ground
    mixing_depth: Floats  # m
    mixing_source: MixingSource
    updraught: Floats  # kg m-2 s-1 of air into convective clouds, since the instant before
    cloud_top: Floats  # scale heights above the ground
    knows_convection: bool
    temperature: Floats  # K near the ground; NaN if the weather has none
    clearness: Floats  # the share of sunlight that reached the ground, since the instant before
    knows_sunlight: bool
    #: Only for chemistry, and only if the weather has them; both are ``[level, y, x]``.
    layer_temperature: Floats | None = None  # K
    humidity: Floats | None = None  # specific, kg kg-1

    @classmethod
    def from_weather(cls, weather: Weather, mesh: Mesh, *, reacts: bool = False) -> Air:
        """Interpolate the weather, and diagnose or assume a mixing depth if it has none."""
        grid = mesh.grid
        ground = surface_on(weather.surface_pressure, grid).astype(np.float64)
        pressure = mesh.pressure(mesh.sigma, ground)

        def on_layers(field: Field) -> Floats:
            return levels_on(field, grid, pressure, ground)

        u, v = on_layers(weather.eastward_wind), on_layers(weather.northward_wind)
        column_mass = (ground - mesh.top) / GRAVITY
        temperature, humidity = (
            None if one is None else on_layers(one)
            for one in (weather.temperature, weather.humidity)
        )
        if humidity is not None:
            column_mass *= 1 - np.einsum("k,kyx->yx", mesh.shares, humidity)

        lowest: Floats = np.full(grid.shape, np.nan) if temperature is None else temperature[0]
        if weather.surface_temperature is not None:
            lowest = surface_on(weather.surface_temperature, grid)
        source: MixingSource = "default"
        depth = _default_depth(weather.time, grid.centres[0])
        scale_height: Floats = np.full(grid.shape, STANDARD_SCALE_HEIGHT)
        if temperature is not None:
            scale_height = temperature[0] * (DRY_AIR_GAS_CONSTANT / GRAVITY)
            if weather.mixing_depth is None:
                depth = _richardson_depth(pressure / ground, temperature, lowest, u**2 + v**2)
                source = "diagnosed"
        if weather.mixing_depth is not None:
            depth, source = surface_on(weather.mixing_depth, grid), "weather"

        u, v = rotate(u, v, -grid.rotation)
        depth = np.maximum(depth, _SHALLOWEST)
        lifted = top = np.zeros(grid.shape, np.float32)
        if (rain := weather.convective_rain) is not None and rain.values.any():
            lifted = updraught(surface_on(rain, grid), humidity)
            top = np.log(ground / cloud_top(pressure, temperature, humidity))
        clouds = lifted, top, rain is not None
        mixing, sun = (
            (scale_height, depth, source),
            (_clearness(weather, grid), bool(weather.sunlight)),
        )
        aloft = (temperature, humidity) if reacts else (None, None)
        return cls(weather.time, ground, column_mass, u, v, *mixing, *clouds, lowest, *sun, *aloft)

    def towards(self, later: Air, time: np.datetime64) -> Air:
        """Interpolate linearly to a time between this instant and a later one."""
        if time in (self.time, later.time):
            return self if time == self.time else later
        share = float((time - self.time) / (later.time - self.time))
        names = (
            "surface_pressure",
            "column_mass",
            "u",
            "v",
            "scale_height",
            "mixing_depth",
            "temperature",
            "layer_temperature",
            "humidity",
        )
        pairs = {name: (getattr(self, name), getattr(later, name)) for name in names}
        blended: dict[str, Any] = {
            name: (1 - share) * a + share * b
            for name, (a, b) in pairs.items()
            if a is not None and b is not None
        }
        # The later instant's clouds hold for all the time since this one.
        return replace(later, time=time, mixing_source=self.mixing_source, **blended)


def during(weather: Sequence[Air], window: Window) -> list[Air]:
    """Return the instants of a window, with both its ends."""
    return [air for air in weather if window.start <= air.time <= window.end]


def _clearness(weather: Weather, grid: Grid) -> Floats:
    """Divide out the sun's course, so that a mean over several hours can be spread among them."""
    clearness = np.full(grid.shape, USUAL_CLEARNESS, np.float32)
    if weather.sunlight is not None:
        since = weather.time - np.timedelta64(round(3600 * weather.sunlight_hours), "s")
        most = unclouded(Window(since, weather.time), *grid.centres)
        np.divide(surface_on(weather.sunlight, grid), most, out=clearness, where=most > _TWILIGHT)
    return np.clip(clearness, 0, 1)


def _default_depth(time: np.datetime64, lon: Floats) -> Floats:
    """Grow a boundary layer from 07:00 local solar time to a peak at 13:00, and end it by 19:00."""
    daylight = np.sin(np.pi * (solar_hour(np.asarray(time), lon) - 7.0) / 12.0)
    return NIGHT_DEPTH + (DAY_DEPTH - NIGHT_DEPTH) * np.maximum(daylight, 0.0)


def _richardson_depth(
    relative_pressure: Floats, temperature: Floats, at_ground: Floats, wind_squared: Floats
) -> Floats:
    """Find the height at which the bulk Richardson number first passes its critical value."""
    scale_height = at_ground * (DRY_AIR_GAS_CONSTANT / GRAVITY)
    height = -scale_height * np.log(relative_pressure)
    potential = temperature * relative_pressure ** (-2 / 7)
    # The floor on the wind stands for gusts, which keep calm air from seeming infinitely stable.
    number = GRAVITY * (potential / at_ground - 1) * height / np.maximum(wind_squared, 1.0)
    number[-1] = np.maximum(number[-1], 2 * _CRITICAL_RICHARDSON)
    zero = np.zeros((1, *at_ground.shape))
    number, height = np.concatenate([zero, number]), np.concatenate([zero, height])
    above = np.argmax(number > _CRITICAL_RICHARDSON, axis=0)[None]
    (n0, n1), (z0, z1) = (
        np.take_along_axis(values, np.concatenate([above - 1, above]), axis=0)
        for values in (number, height)
    )
    return np.asarray(z0 + (z1 - z0) * (_CRITICAL_RICHARDSON - n0) / (n1 - n0))
