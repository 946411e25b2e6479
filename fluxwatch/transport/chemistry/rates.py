"""The forms that rate constants take, in molecules, cm3 and s."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fluxwatch.core.arrays import Floats

_BOLTZMANN = 1.380649e-23  # J K-1
NITROGEN, OXYGEN = 0.7808, 0.2095


@dataclass(frozen=True)
class Conditions:
    """What the rates in each cell depend on; all are ``[cell]``."""

    temperature: Floats  # K
    pressure: Floats  # Pa
    water: Floats  # mol mol-1
    sun: Floats  # the cosine of its zenith angle
    light: Floats | float = 1.0  # the share of a clear sky's that clouds let through
    aerosol: Floats | float = 0.0  # the share of the night's N2O5 that particles take up

    @cached_property
    def air(self) -> Floats:
        """Molecules in a cm3."""
        return self.pressure / (_BOLTZMANN * self.temperature) * 1e-6


Rate = Callable[[Conditions], Floats]


def arrhenius(scale: float, kelvin: float = 0.0) -> Rate:
    """Return ``scale * exp(kelvin / T)``."""
    return lambda at: scale * np.exp(kelvin / at.temperature)


def troe(low: float, low_power: float, high: float, high_power: float) -> Rate:
    """Return a reaction with a third body, from its two limits at 300 K and their powers of 1/T."""

    def rate(at: Conditions) -> Floats:
        thin = low * (300 / at.temperature) ** low_power * at.air
        ratio = thin / (high * (300 / at.temperature) ** high_power)
        return np.asarray(thin / (1 + ratio) * 0.6 ** (1 / (1 + np.log10(ratio) ** 2)))

    return rate


def photolysis(scale: float, power: float, depth: float) -> Rate:
    """Return a frequency in the form of the Master Chemical Mechanism, dimmed by cloud."""

    def rate(at: Conditions) -> Floats:
        sun = np.maximum(at.sun, 1e-3)
        return np.asarray((at.sun > 0) * at.light * scale * sun**power * np.exp(-depth / sun))

    return rate


def times(rate: Rate, factor: Rate | float) -> Rate:
    """Return a product."""
    return lambda at: rate(at) * (factor(at) if callable(factor) else factor)
