"""The one kind of gridded field in which every reader ends, and weather made of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import Grid


@dataclass(frozen=True)
class Field:
    """Values in SI units on their source's own grid and levels.

    ``values`` is ``[y, x]`` or ``[level, y, x]`` from the ground up. A level lies at
    ``pressure + sigma * surface pressure`` in Pa, which covers pressure, terrain-following and
    hybrid levels alike; each term is a number, ``[level, 1, 1]`` or ``[level, y, x]``.
    """

    grid: Grid
    values: Floats
    pressure: Floats | float = 0.0
    sigma: Floats | float = 0.0


@dataclass(frozen=True)
class BoundaryFields:
    """A gas's mole fractions at some instants, not yet read."""

    product: str
    kind: str
    times: Times  # in the source's own order
    read: Callable[[int], Field]  # by index into ``times``
    climatology: str = ""  # how they were made, if they are not of their own days


@dataclass(frozen=True)
class Weather:
    """The weather at one instant. Pressure levels may lie below the ground."""

    time: np.datetime64
    eastward_wind: Field  # m s-1, on levels
    northward_wind: Field  # m s-1, on levels
    surface_pressure: Field  # Pa
    temperature: Field | None = None  # K, on levels
    humidity: Field | None = None  # specific, kg kg-1, on levels
    surface_temperature: Field | None = None  # K, at 2 m
    mixing_depth: Field | None = None  # m above the ground
    convective_rain: Field | None = None  # kg m-2 s-1, since the instant before
    sunlight: Field | None = None  # W m-2 of short-wave light that reaches the ground
    sunlight_hours: float = 1.0  # over which that is the mean, up to this instant; 0 for no mean
