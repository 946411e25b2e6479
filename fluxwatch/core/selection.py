"""Choosing among stations' samples."""

import hashlib

import numpy as np

from fluxwatch.core.arrays import Bools, Labels
from fluxwatch.core.observations import Observations
from fluxwatch.core.windows import solar_hour


def within_solar_hours(observations: Observations, first: float, last: float) -> Bools:
    """Say which were made from ``first`` up to ``last`` local solar time, over midnight too."""
    hour = solar_hour(observations.time, observations.lon)
    return (hour >= first) & (hour < last) if first <= last else (hour >= first) | (hour < last)


def withheld(sites: Labels, share: float, seed: int) -> Bools:
    """Draw about ``share`` of the sites by name alone, so that a new site changes no other."""
    names, which = np.unique(sites, return_inverse=True)
    digests = (hashlib.sha256(f"{seed} {name}".encode()).digest() for name in names)
    draws = np.array([int.from_bytes(digest[:6]) / 2**48 for digest in digests])
    return np.asarray(draws[which] < share)


def repeats(observations: Observations) -> Bools:
    """Flag each of some sorted observations that says the same as the one before it."""
    same = np.arange(len(observations)) > 0
    for key in (observations.site, observations.start, observations.height, observations.value):
        same &= key == np.roll(key, 1)
    return same
