"""Choosing among stations' samples."""

import hashlib
from collections.abc import Sequence

import numpy as np

from fluxwatch.core.arrays import Bools, Labels
from fluxwatch.core.observations import Observations, Platform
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


def repeated_later(tables: Sequence[Observations]) -> Bools:
    """Flag, end to end, the samples that a later table gives again, perhaps recalibrated."""
    joined = Observations.join(tables)
    table = np.repeat(np.arange(len(tables)), [len(one) for one in tables])
    moves = joined.on(Platform.AIRCRAFT)  # while a station's position may have been corrected
    place = joined.height, joined.altitude, moves * joined.lon, moves * joined.lat
    known = (np.nan_to_num(one, nan=-np.inf) for one in place)  # NaN would equal nothing
    keys = np.rec.fromarrays([joined.site, joined.start, joined.end, *known])
    _, sample = np.unique(keys, return_inverse=True)
    latest = np.zeros(len(joined), np.int64)
    np.maximum.at(latest, sample, table)
    return np.asarray(table < latest[sample])
