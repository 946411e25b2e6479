"""The Vegetation Photosynthesis and Respiration Model (Mahadevan et al. 2008), as WRF has it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.sun import unclouded
from fluxwatch.core.units import CO2
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.transport.air import Air

#: The classes that have a flux, in the order of every axis of classes.
CLASSES = "evergreen", "deciduous", "mixed", "shrub", "savanna", "crop", "grass"

_FULL_LEAF = 0.55  # of the year's range of EVI
_FREEZING = 273.15  # K


@dataclass(frozen=True)
class Parameters:
    """Each is ``[class]``. Fluxes are in umol m-2 s-1, and temperatures in degrees Celsius."""

    efficiency: Floats  # lambda, positive: uptake per W m-2 of short-wave light
    half_saturation: Floats  # R0, W m-2 of short-wave light, and not of PAR
    alpha: Floats  # respiration per degree
    beta: Floats  # respiration at 0 degrees
    t_min: Floats
    t_opt: Floats
    t_max: Floats


def _table(*rows: Sequence[float]) -> Parameters:
    temperatures = [0, 0, 0, 2, 2, 5, 2], [20, 20, 20, 20, 20, 22, 18], [40] * 7
    return Parameters(*np.array([*rows, *temperatures], float))


#: From WRF's chemics_init.F, which calls the tropical one preliminary.
TABLES = {
    "us": _table(
        [0.2492, 0.1729, 0.2555, 0.08736, 0.1141, 0.1533, 0.13335],
        [261, 324, 206, 363, 682, 757, 157],
        [0.3301, 0.3258, 0.3422, 0.0239, 0.0049, 0.2680, 0.0269],
        [0] * 7,
    ),
    "europe": _table(
        [0.3084, 0.1955, 0.2856, 0.0874, 0.1141, 0.1350, 0.1748],
        [270.2, 271.4, 236.6, 363, 682, 690.3, 229.1],
        [0.1797, 0.1495, 0.2258, 0.0239, 0.0049, 0.1699, 0.0881],
        [0.8800, 0.8233, 0.4321, 0, 0, -0.0144, 0.5843],
    ),
    "tropics": _table(
        [0.2101, 0.1729, 0.2555, 0.0874, 0.1141, 0.1209, 0.1334],
        [501, 324, 206, 303, 682, 646, 157],
        [0.1601, 0.3258, 0.3422, 0.0239, 0.0049, 0.0043, 0.0269],
        [0] * 7,
    ),
}


@dataclass(frozen=True)
class Vegetation:
    """One day's maps, each ``[class, y, x]``. The least and greatest values are the year's."""

    fraction: Floats
    evi: Floats
    evi_min: Floats
    evi_max: Floats
    lswi: Floats
    lswi_min: Floats
    lswi_max: Floats

    @property
    def greenness(self) -> Floats:
        """The fraction, times EVI, times the scales for water and for the leaves' age."""
        lswi, opening = self.lswi, (1 + self.lswi) / 2
        dry = _share(lswi - self.lswi_min, self.lswi_max - self.lswi_min)
        water = np.where(_among("shrub", "grass"), dry, _share(1 + lswi, 1 + self.lswi_max))
        is_out = self.evi >= self.evi_min + _FULL_LEAF * (self.evi_max - self.evi_min)
        leaves = np.where(_among("evergreen") | (is_out & ~_among("savanna", "grass")), 1, opening)
        return np.asarray(self.fraction * np.maximum(self.evi, 0) * water * leaves)


def vprm(
    vegetation: Vegetation, table: Parameters, temperature: Floats, sunlight: Floats
) -> tuple[Floats, Floats]:
    """Return the uptake, which is negative, and the respiration, in kg m-2 s-1.

    They have the shape ``[..., y, x]`` of the ``temperature`` (K at 2 m) and ``sunlight`` (W m-2).
    """
    celsius, (uptake, respiration) = temperature - _FREEZING, np.zeros((2, *temperature.shape))
    for k, green in enumerate(vegetation.greenness):
        inside = np.maximum((celsius - table.t_min[k]) * (table.t_max[k] - celsius), 0)
        warmth = inside / (inside + (celsius - table.t_opt[k]) ** 2)
        light = sunlight / (1 + sunlight / table.half_saturation[k])
        uptake -= table.efficiency[k] * green * warmth * light
        # The straight line would take up carbon in a frost.
        breathed = np.maximum(table.alpha[k] * celsius + table.beta[k], 0)
        respiration += vegetation.fraction[k] * breathed
    return 1e-6 * CO2.molar_mass * uptake, 1e-6 * CO2.molar_mass * respiration


def hourly_weather(weather: Sequence[Air], grid: Grid) -> tuple[Floats, Floats]:
    """Return each whole hour's mean temperature and sunlight, ``[hour, y, x]``."""
    marks = [air for air in weather if not (air.time - weather[0].time) % HOUR]
    temperature = [(a.temperature + b.temperature) / 2 for a, b in pairwise(marks)]
    light = [
        b.clearness * unclouded(Window(a.time, b.time), *grid.centres) for a, b in pairwise(marks)
    ]
    return np.stack(temperature), np.stack(light)


def _among(*classes: str) -> Bools:
    return np.isin(CLASSES, classes)[:, None, None]


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(np.clip(part / np.maximum(whole, 1e-6), 0, 1))
