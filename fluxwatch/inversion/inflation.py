"""Adaptive inflation: each value's variance is multiplied by a factor that innovations teach.

The factor's own uncertainty is Gaussian (Anderson 2009) or inverse gamma (El Gharamti 2018). It is
learnt inside the filter's second pass, from the same regressions.
"""

from dataclasses import dataclass

import numba
import numpy as np

from fluxwatch.config import InflationSettings
from fluxwatch.core.arrays import Floats, parallel_kernel
from fluxwatch.inversion.kernels import Lesson


@dataclass(frozen=True)
class Evidence:
    """What each observation says of the spread; all are ``[observation]``."""

    innovation: Floats
    variance: Floats  # of its inflated forecast
    error_variance: Floats

    @classmethod
    def before(cls, forecast: Floats, value: Floats, error: Floats) -> Evidence:
        """Take it from the inflated ``forecast[observation, member]``."""
        return cls(value - forecast.mean(axis=1), forecast.var(axis=1, ddof=1), error**2)

    @classmethod
    def after(cls, posterior: Floats, value: Floats, error: Floats, factor: Floats) -> Evidence:
        """Take it from a ``posterior`` that has since been inflated by ``factor``.

        An observation cannot test what it has itself corrected, so its own effect is taken out
        (El Gharamti et al. 2019).
        """
        inflated = cls.before(posterior, value, error)
        undone = 1 / np.maximum(1 - inflated.variance / (factor * error**2), 0.01)
        return cls(inflated.innovation * undone, inflated.variance * undone, error**2)


def first_factors(shape: tuple[int, ...], settings: InflationSettings, dtype: type) -> Floats:
    """Return ``[..., 2]``: each value's factor, and that factor's standard deviation."""
    return np.full((*shape, 2), (settings.initial, settings.spread), dtype)


def damp(factors: Floats, settings: InflationSettings) -> Floats:
    """Let the factors fade towards one, in place; return a copy of them without their spread."""
    factors[..., 0] = 1 + settings.damping * (factors[..., 0] - 1)
    return factors[..., 0].copy()


def inflate(values: Floats, factor: Floats) -> None:
    """Multiply the variance of ``values[..., member]`` by ``factor[...]``, in place."""
    _stretch(values.reshape(-1, values.shape[-1], copy=False), factor.ravel())


def lesson(
    factors: Floats, applied: Floats, evidence: Evidence, settings: InflationSettings
) -> Lesson:
    """Pack what ``update`` needs to teach ``factors[row, column, 2]``, which it does in place."""
    rows = np.column_stack([evidence.innovation**2, evidence.variance])
    is_gamma = float(settings.kind == "inverse-gamma")
    rule = *settings.bounds, settings.least_spread, settings.spread_growth, is_gamma
    return Lesson(factors, applied, rows / evidence.error_variance[:, None], np.array(rule))


@parallel_kernel
def _stretch(values: Floats, factor: Floats) -> None:
    for n in numba.prange(len(values)):
        if factor[n] != 1:
            members, total = values[n], 0.0
            for m in range(len(members)):
                total += members[m]
            mean, scale = total / len(members), np.sqrt(factor[n])
            for m in range(len(members)):
                members[m] = mean + scale * (members[m] - mean)
