"""Emissions, member by member, and how members become an interval."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fluxwatch.core.arrays import Floats
from fluxwatch.core.sources import Sources

FEWEST_MEMBERS = 19  # with fewer, even their whole range holds less than 90 %


@dataclass(frozen=True)
class Estimate:
    """The inventory, and the members' factors ``[group, y, x, member]`` on it."""

    sources: Sources
    factors: Floats
    prior_factors: Floats  # had nothing been observed
    #: Factors with the prior's relative spread about the posterior's mean. Errors grow with the
    #: source: against the plain prior, one found to be twice the inventory would seem unobserved.
    yardstick: Floats

    @classmethod
    def of_day(cls, sources: Sources, factors: Floats, prior_factors: Floats) -> Estimate:
        """Work out the yardstick."""
        level = factors.mean(axis=-1, keepdims=True)
        level[-1] += 1  # the unlisted sources' factor counts from the floor
        level[sources.linear_index] = 1  # a normal error does not grow
        return cls(sources, factors, prior_factors, prior_factors * level)

    @classmethod
    def from_logs(cls, sources: Sources, logs: Floats, free_logs: Floats) -> Estimate:
        """Take one day of the state's blocks."""
        return cls.of_day(sources, sources.factors(logs), sources.factors(free_logs))


def member_totals(sources: Sources, factors: Floats, areas: Floats) -> Floats:
    """Sum over ``areas[region, y, x]`` in m2, giving kg s-1 as ``[region, sector, member]``."""
    weights = sparse.csr_array(areas.reshape(len(areas), -1).astype(np.float64))
    by_cell = np.ascontiguousarray(factors, np.float64).reshape(len(factors), -1, factors.shape[-1])
    totals = [
        (weights * scaled.ravel()) @ by_cell[group] + (weights @ fixed.ravel())[:, None]
        for scaled, fixed, group in zip(
            sources.scaled, sources.fixed, sources.group_index, strict=True
        )
    ]
    return np.stack(totals, axis=1)


def interval_90(members: Floats) -> Floats:
    """Return the bounds ``[2, ...]`` of the central 90 % of the last axis.

    With Weibull's positions, one more member would fall inside nine times in ten. NumPy's default
    ones would hold 86 % for fifty members.
    """
    return np.asarray(np.quantile(members, [0.05, 0.95], axis=-1, method="weibull"))


def physical_interval(members: Floats, sinks: Floats) -> Floats:
    """Return ``interval_90``, but not below ``sinks``: no source is negative in truth."""
    return np.maximum(interval_90(members), sinks)


def error_reduction(posterior: Floats, yardstick: Floats) -> Floats:
    """Return the share of the spread, along the last axis, that observations removed."""
    after, before = (members.std(axis=-1, dtype=np.float64) for members in (posterior, yardstick))
    ratio = np.divide(after, before, out=np.ones_like(after), where=before > 0)
    return np.asarray(np.maximum(1 - ratio, 0.0))
