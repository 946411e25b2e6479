"""Choosing among stations' samples."""

import hashlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fluxwatch.core.arrays import Bools, Floats, Ints, Labels
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.windows import solar_hour


def within_solar_hours(observations: Observations, first: float, last: float) -> Bools:
    """Say which were made from ``first`` up to ``last`` local solar time, over midnight too."""
    hour = solar_hour(observations.time, observations.lon)
    return (hour >= first) & (hour < last) if first <= last else (hour >= first) | (hour < last)


def withheld(sites: Labels, share: float, seed: int) -> Bools:
    """Draw about ``share`` of the sites by name alone, so that a new site changes no other."""
    return _draws(sites, seed) < share


def one_of_each_cell(sites: Labels, cells: Ints, seed: int) -> Labels:
    """Draw a site from each cell that has several, whatever their order and numbers of rows."""
    names, first = np.unique(sites, return_index=True)
    order = np.argsort(_draws(names, seed))
    _, lowest, sizes = np.unique(cells[first][order], return_index=True, return_counts=True)
    return np.asarray(names[order][lowest[sizes > 1]])


def _draws(sites: Labels, seed: int) -> Floats:
    names, which = np.unique(sites, return_inverse=True)
    digests = (hashlib.sha256(f"{seed} {name}".encode()).digest() for name in names)
    return np.array([int.from_bytes(digest[:6]) / 2**48 for digest in digests])[which]


def under_a_second_name(seen: Observations) -> Bools:
    """Flag the samples of stations whose position and inlet are those of one with a lower name."""
    _, site = np.unique(seen.site, return_inverse=True)
    rows = pd.DataFrame({"site": site}).groupby([seen.lon, seen.lat, seen.height, seen.platform])
    return np.asarray(seen.on(Platform.STATION) & (site > rows["site"].transform("min")))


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
