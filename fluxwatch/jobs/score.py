"""Scoring an estimate of a period's emissions against a known truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.products.estimate import Estimate, interval_90


@dataclass(frozen=True)
class Score:
    """The skill of the period's mean. Shares are fractions, and totals are in Tg a year."""

    cell_error_reduction: float  # of the root-mean-square error; NaN if the inventory has none
    region_error_reduction: float
    coverage_90: float  # the share of regions whose true total lies in its 90 % interval
    total_bias: float
    true_total: float
    prior_total: float
    posterior_total: float


def score(days: Sequence[Estimate], truth: Floats, domain: Floats, regions: Floats) -> Score:
    """Compare with ``truth[y, x]`` over the m2 of ``domain[y, x]``, ``regions[region, y, x]``."""
    members = sum(day.sources.flux(day.factors).astype(np.float64) for day in days) / len(days)
    prior = np.mean([day.sources.total(day.sources.inventory) for day in days], axis=0)
    maps = truth, prior, np.mean(members, axis=-1)
    by_region = [np.einsum("ryx,yx->r", regions, flux) for flux in maps]
    lower, upper = interval_90(np.einsum("ryx,yxm->rm", regions, members))
    totals = [float((flux * domain).sum() / TG_PER_YEAR) for flux in maps]
    covered = float(np.mean((lower <= by_region[0]) & (by_region[0] <= upper)))
    return Score(_removed(*maps), _removed(*by_region), covered, totals[2] / totals[0] - 1, *totals)


def _removed(truth: Floats, prior: Floats, posterior: Floats) -> float:
    before, after = (float(np.linalg.norm(guess - truth)) for guess in (prior, posterior))
    return 1 - after / before if before > 1e-5 * np.linalg.norm(truth) else np.nan
