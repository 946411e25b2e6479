"""The serial ensemble square-root filter (Whitaker and Hamill 2002), or EAKF (Anderson 2003).

It runs in two passes. ``assimilate`` takes the observations one by one against the later ones, and
records what each does to the ensemble. ``update`` then replays that record on a block of the state.
No column of a block depends on another, so the second pass is parallel without races, and the
result is that of the usual one-pass algorithm.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fluxwatch.core.arrays import Bools, Floats, Ints, kernel
from fluxwatch.core.simd import WIDTH
from fluxwatch.core.units import EARTH_RADIUS
from fluxwatch.inversion import kernels


@dataclass(frozen=True)
class Localisation:
    """Gaspari-Cohn half-widths in m: an observation has no effect beyond twice these."""

    horizontal: float
    vertical: float = np.inf
    radius: float = EARTH_RADIUS  # of the sphere that distances follow; infinite for a plane


@dataclass(frozen=True, eq=False)
class Places:
    """Where observations, or the values of a block ``[row, column]``, lie."""

    points: Floats  # [column, 3], Cartesian, in m
    heights: Floats | float = np.nan  # m, broadcast to [row, column]; NaN is near every height

    @cached_property
    def _tilings(self) -> dict[int, Ints]:
        return {}

    def tiled(self, width: int) -> Ints:
        """Order the columns so that each run of ``width`` lies close together."""
        if width not in self._tilings:
            self._tilings[width] = _bisect(self.points, width)
        return self._tilings[width]


@dataclass(frozen=True)
class Increments:
    """What each observation, in its turn, does to any value ``x[member]`` at full weight.

    It adds ``(x . direction) * (effect[0] + effect[1] * direction)``: the first term moves the
    mean and the second shrinks the spread. Neither has a unit.
    """

    direction: Floats  # [observation, member], its own departures from their mean, of length one
    effect: Floats  # [observation, 2]
    places: Places
    localisation: Localisation


def outliers(forecast: Floats, value: Floats, error: Floats, sigmas: float) -> Bools:
    """Flag observations far from ``forecast[observation, member]``, counting both errors."""
    expected = np.sqrt(forecast.var(axis=1, ddof=1) + error**2)
    return np.asarray(np.abs(value - forecast.mean(axis=1)) > sigmas * expected)


def assimilate(
    forecast: Floats,
    value: Floats,
    error: Floats,
    places: Places,
    localisation: Localisation,
    offsets: tuple[Floats, Floats] | None = None,
) -> Increments:
    """Run the first pass over ``forecast[observation, member]``, in the order given.

    ``offsets`` are terms that belong to no place, such as an instrument's bias: each observation's
    ``sensitivity[observation, term]`` to them, and their ensemble ``[term, member]``, which is
    updated in place and is not yet part of ``forecast``. They are added to each observation only
    when its turn comes, so that distant observations do not all correct the same error. They
    are regressed on their own part of it alone: no localisation could shield them from chance
    correlations with the rest, and thousands of those would collapse their spread.
    """
    size, members = forecast.shape
    sensitivity, terms = offsets or (np.empty((size, 0)), np.empty((0, members)))
    direction = np.array(forecast, np.float64, order="C")
    effect: Floats = np.empty((0, 2))
    if size:
        effect = kernels.observation_pass(
            direction,
            np.array(value, np.float64),
            np.array(error, np.float64),
            np.array(sensitivity, np.float64, order="C"),
            terms,
            _geometry(places, 1),
            _taper(localisation),
        )
    return Increments(direction, effect, places, localisation)


def update(
    values: Floats,
    places: Places,
    increments: Increments,
    relaxation: float = 0,
    lesson: kernels.Lesson | None = None,
) -> None:
    """Run the second pass on ``values[row, column, member]``, in place and in its own precision.

    ``relaxation`` is the share of the lost spread that is given back (Whitaker and Hamill 2012).
    A ``lesson`` has each value's adaptive inflation learn from the observations on the way.
    """
    if values.shape[1:] != (len(places.points), increments.direction.shape[1]):
        raise ValueError("the values must be [row, column, member], with a place for each column")
    if values.size and increments.effect.size:
        width = WIDTH * max(1, 4 // len(values))  # the kernel takes four vectors at a time
        kernels.state_pass(
            values,
            _geometry(places, len(values)),
            places.tiled(width),
            width,
            increments.direction.astype(values.dtype, copy=False),
            increments.effect,
            _geometry(increments.places, 1),
            _taper(increments.localisation),
            float(relaxation),
            lesson,
        )


def _geometry(places: Places, rows: int) -> kernels.Geometry:
    heights = np.broadcast_to(places.heights, (rows, len(places.points)))
    return np.array(places.points, np.float64, order="C"), np.array(heights, np.float64, order="C")


def _taper(localisation: Localisation) -> kernels.Taper:
    return float(localisation.horizontal), float(localisation.vertical), float(localisation.radius)


@kernel
def _bisect(points: Floats, width: int) -> Ints:
    """Halve the points along their longest axis, again and again, into runs of ``width``."""
    order = np.arange(len(points))
    pending = [(0, len(points))]
    while pending:
        start, stop = pending.pop()
        if stop - start > width:
            half = (stop - start + 2 * width - 1) // (2 * width) * width
            part = points[order[start:stop]]
            axis = np.argmax(np.array([np.ptp(part[:, a]) for a in range(3)]))
            order[start:stop] = order[start:stop][np.argpartition(part[:, axis], half)]
            pending.extend([(start, start + half), (start + half, stop)])
    return order
