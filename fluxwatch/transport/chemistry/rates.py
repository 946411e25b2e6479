"""The forms that rate constants take, in molecules, cm3 and s."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import PPB

_BOLTZMANN = 1.380649e-23  # J K-1
NITROGEN, OXYGEN = 0.7808, 0.2095
# Cosines of the zenith angle. Under the first, photolysis is too slow for float32 to hold.
_SET, _LEAVES_OPEN = 0.02, 0.4


@dataclass(frozen=True)
class Conditions:
    """What the rates in each cell depend on; all broadcast to the temperature's shape."""

    temperature: Floats  # K
    pressure: Floats  # Pa
    water: Floats  # mol mol-1
    sun: Floats  # the cosine of its zenith angle
    light: Floats | float = 1.0  # the share of a clear sky's that clouds let through
    aerosol: Floats | float = 0.0  # the share of the night's N2O5 that particles take up
    ground: Floats | float = 0.0  # m-1: the loss rate that a deposition speed of 1 m s-1 gives
    land: Floats | float = 1.0  # the share of that ground that is not sea

    @cached_property
    def air(self) -> Floats:
        """Molecules in a cm3."""
        return self.pressure / self.temperature * (1e-6 / _BOLTZMANN)


Thermal = Callable[[Conditions], Floats]


@dataclass(frozen=True)
class Sunlit:
    """A rate that follows the sun, in two factors: the first changes slowly enough to be kept."""

    slow: Thermal
    by_sun: Callable[[Floats], Floats]  # of the cosine of the zenith angle

    def __call__(self, at: Conditions) -> Floats:
        """Return their product."""
        return self.slow(at) * self.by_sun(at.sun)


Rate = Thermal | Sunlit


def arrhenius(scale: float, kelvin: float = 0.0) -> Thermal:
    """Return ``scale * exp(kelvin / T)``."""
    return lambda at: scale * np.exp(kelvin / at.temperature)


def troe(low: float, low_power: float, high: float, high_power: float) -> Thermal:
    """Return a reaction with a third body, from its two limits at 300 K and their powers of 1/T."""

    def rate(at: Conditions) -> Floats:
        thin = low * at.air * (300 / at.temperature) ** low_power
        ratio = thin / (high * (300 / at.temperature) ** high_power)
        return np.asarray(thin / (1 + ratio) * 0.6 ** (1 / (1 + np.log10(ratio) ** 2)))

    return rate


def photolysis(scale: float, power: float, depth: float) -> Sunlit:
    """Return a frequency in the form of the Master Chemical Mechanism, dimmed by cloud."""

    def clear_sky(height: Floats) -> Floats:
        sun = np.maximum(height, _SET)
        return np.asarray((height > _SET) * scale * sun**power * np.exp(-depth / sun))

    return Sunlit(lambda at: at.light + 0 * at.temperature, clear_sky)


def deposition(by_day: float, at_night: float, at_sea: float) -> Thermal:
    """Return the loss to the ground, from speeds in cm s-1. Leaves open as the sun rises."""

    def rate(at: Conditions) -> Floats:
        on_land = at_night + (by_day - at_night) * np.clip(at.sun / _LEAVES_OPEN, 0, 1)
        return np.asarray(0.01 * (at_sea + at.land * (on_land - at_sea)) * at.ground)

    return rate


def times(rate: Rate, factor: Thermal | float) -> Rate:
    """Return a product."""
    if isinstance(rate, Sunlit):
        return Sunlit(times(rate.slow, factor), rate.by_sun)
    return lambda at: rate(at) * (factor(at) if callable(factor) else factor)


def slow_constants(table: Mapping[str, Rate], at: Conditions) -> Floats:
    """Return ``[cell, equation]`` in ppb and s, without the factors of ``sun_factors``."""
    rows, per_ppb = (
        np.empty((len(table), *at.temperature.shape), at.temperature.dtype),
        at.air * PPB,
    )
    for row, (equation, rate) in zip(rows, table.items(), strict=True):
        row[:] = rate.slow(at) if isinstance(rate, Sunlit) else rate(at)
        if " + " in equation.partition("->")[0]:
            row *= per_ppb
    return np.ascontiguousarray(rows.reshape(len(table), -1).T)


def sun_factors(table: Mapping[str, Rate], sun: Floats) -> Floats:
    """Return ``[place, equation]``, by which the sun's height multiplies those."""
    factors = np.ones((sun.size, len(table)), sun.dtype)
    for column, rate in enumerate(table.values()):
        if isinstance(rate, Sunlit):
            factors[:, column] = rate.by_sun(sun.ravel())
    return factors


def constants(table: Mapping[str, Rate], at: Conditions) -> Floats:
    """Return the whole constants of some boxes, ``[box, equation]`` in ppb and s."""
    return slow_constants(table, at) * sun_factors(table, at.sun)
