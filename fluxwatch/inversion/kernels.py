"""The compiled loops of the filter. They share one file because they call each other."""

import numba
import numpy as np

from fluxwatch.core.arrays import Floats, Ints, inner_kernel, kernel, parallel_kernel

#: Cartesian points ``[column, 3]`` and heights ``[row, column]``, in m.
Geometry = tuple[Floats, Floats]
#: The horizontal and vertical half-widths, and the radius of the sphere, in m.
Taper = tuple[float, float, float]
#: Points sorted into cubes: the cubes' side, and each point's cube, number and position.
Index = tuple[float, Ints, Ints, Floats]

_SPAN = 2**20  # cubes along an axis of the index
_TASKS = 64  # the tiles are dealt out to this many, so that crowded areas are shared among threads


@inner_kernel
def gaspari_cohn(z: float) -> float:
    """Return the weight at ``z`` half-widths (Gaspari and Cohn 1999, equation 4.10)."""
    near = 1 + z * z * (-5 / 3 + z * (5 / 8 + z * (1 / 2 - z / 4)))
    far = 4 + z * (-5 + z * (5 / 3 + z * (5 / 8 + z * (-1 / 2 + z / 12)))) - 2 / (3 * max(z, 1.0))
    return near if z <= 1 else (far if z < 2 else 0.0)


@inner_kernel
def _taper_chords(squares: Floats, taper: Taper) -> None:
    """Turn squared straight-line distances into the weights of the great-circle ones."""
    half_width, _, radius = taper
    if half_width < radius / 8:
        # Unlike the library's arc sine, its series is vectorised; here it is exact to 1e-12.
        for n in range(len(squares)):
            s = squares[n] / (4 * radius * radius)
            stretch = 1 + s * (1 / 6 + s * (3 / 40 + s * (5 / 112 + s * (35 / 1152 + s * 0.0226))))
            squares[n] = gaspari_cohn(np.sqrt(squares[n]) * stretch / half_width)
    else:
        for n in range(len(squares)):
            angle = 2 * np.arcsin(min(np.sqrt(squares[n]) / (2 * radius), 1.0))
            squares[n] = gaspari_cohn(angle * radius / half_width)


@inner_kernel
def _vertical_weight(a: float, b: float, taper: Taper) -> float:
    return 1.0 if np.isnan(a) or np.isnan(b) else gaspari_cohn(abs(a - b) / taper[1])


@inner_kernel
def _cube(coordinate: float, side: float) -> int:
    return int(min(max(np.floor(coordinate / side) + _SPAN // 2, 0), _SPAN - 1))


@kernel
def _index(points: Floats, taper: Taper) -> Index:
    side = min(taper[0], 1e9)
    cubes = np.zeros(len(points), np.int64)
    for n in range(len(points)):
        for axis in range(3):
            cubes[n] = cubes[n] * _SPAN + _cube(points[n, axis], side)
    order = np.argsort(cubes)
    return side, cubes[order], order, points[order]


@inner_kernel
def _first_at_least(ascending: Ints, value: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low


@inner_kernel
def _near(index: Index, at: Floats, reach: float, after: int, found: Ints, squares: Floats) -> int:
    """List the points numbered above ``after`` within ``reach``, and return how many there are."""
    side, cubes, order, points = index
    reach, count = min(reach, 4e9), 0
    for x in range(_cube(at[0] - reach, side), _cube(at[0] + reach, side) + 1):
        for y in range(_cube(at[1] - reach, side), _cube(at[1] + reach, side) + 1):
            line = (x * _SPAN + y) * _SPAN
            n = _first_at_least(cubes, line + _cube(at[2] - reach, side))
            last = line + _cube(at[2] + reach, side)
            while n < len(cubes) and cubes[n] <= last:
                dx, dy, dz = points[n, 0] - at[0], points[n, 1] - at[1], points[n, 2] - at[2]
                # Always writing, and counting only a hit, avoids a branch that cannot be foreseen.
                found[count], squares[count] = order[n], dx * dx + dy * dy + dz * dz
                count += (order[n] > after) & (squares[count] < reach * reach)
                n += 1
    return count


@inner_kernel
def _regress(values: Floats, regressor: Floats, change: Floats, weight: float) -> None:
    slope = 0.0
    for m in range(len(values)):
        slope += values[m] * regressor[m]
    slope *= weight
    for m in range(len(values)):
        values[m] += slope * change[m]


@kernel
def observation_pass(
    forecast: Floats,
    value: Floats,
    error: Floats,
    sensitivity: Floats,
    terms: Floats,
    geometry: Geometry,
    taper: Taper,
) -> tuple[Floats, Floats]:
    """Return each observation's regressor and change; ``forecast`` and ``terms`` are updated."""
    (size, members), (points, heights) = forecast.shape, geometry
    regressor, change = np.zeros((size, members)), np.zeros((size, members))
    index, later, weights = _index(points, taper), np.empty(size + 1, np.int64), np.empty(size + 1)
    for k in range(size):
        h, mean, variance = forecast[k], 0.0, 0.0
        for m in range(members):
            for term in range(len(terms)):
                h[m] += sensitivity[k, term] * terms[term, m]
            mean += h[m] / members
        for m in range(members):
            h[m] -= mean
            variance += h[m] ** 2 / (members - 1)
        if variance <= (1e-14 * mean) ** 2:  # no spread but rounding: nothing can be regressed
            continue
        gain = variance / (variance + error[k] ** 2)
        residue = h.sum() / members
        for m in range(members):
            regressor[k, m] = (h[m] - residue) / (variance * (members - 1))
            change[k, m] = gain * (value[k] - mean) + (np.sqrt(1 - gain) - 1) * h[m]

        for term in range(len(terms)):
            _regress(terms[term], regressor[k], change[k], 1.0)
        count = _near(index, points[k], 2 * taper[0], k, later, weights)
        _taper_chords(weights[:count], taper)
        for n in range(count):
            weight = weights[n] * _vertical_weight(heights[0, k], heights[0, later[n]], taper)
            _regress(forecast[later[n]], regressor[k], change[k], weight)
    return regressor, change


@kernel
def bisect(points: Floats, width: int) -> Ints:
    """Halve the points along their longest axis, again and again, into runs of ``width``."""
    order = np.arange(len(points))
    pending = [(0, len(points))]
    while pending:
        start, stop = pending.pop()
        if stop - start > width:
            part = points[order[start:stop]]
            axis = np.argmax(np.array([np.ptp(part[:, a]) for a in range(3)]))
            order[start:stop] = order[start:stop][np.argsort(part[:, axis])]
            middle = start + (stop - start + 2 * width - 1) // (2 * width) * width
            pending.extend([(start, middle), (middle, stop)])
    return order


@inner_kernel
def _apply_and_regress(
    tile: Floats, change: Floats, slope: Floats, regressor: Floats, next_slope: Floats
) -> None:
    """Apply one observation to ``tile[member, value]`` and regress it on the next, in one pass."""
    for n in range(len(next_slope)):
        next_slope[n] = 0
    last = len(tile) - 1
    # Two members at a time halve the traffic of the slopes.
    for m in range(0, last, 2):
        a, b = tile[m], tile[m + 1]
        change_a, change_b, for_a, for_b = change[m], change[m + 1], regressor[m], regressor[m + 1]
        for n in range(len(slope)):
            new_a, new_b = a[n] + slope[n] * change_a, b[n] + slope[n] * change_b
            a[n], b[n] = new_a, new_b
            next_slope[n] += new_a * for_a + new_b * for_b
    for n in range(len(slope) if last % 2 == 0 else 0):
        tile[last, n] += slope[n] * change[last]
        next_slope[n] += tile[last, n] * regressor[last]


@inner_kernel
def _centre(tile: Floats, mean: Floats, spread: Floats) -> None:
    """Take the mean out of ``tile[member, value]``, and measure what is left."""
    for n in range(len(mean)):
        mean[n] = spread[n] = 0
    for m in range(len(tile)):
        for n in range(len(mean)):
            mean[n] += tile[m, n]
    for n in range(len(mean)):
        mean[n] /= len(tile)
    for m in range(len(tile)):
        for n in range(len(mean)):
            tile[m, n] -= mean[n]
            spread[n] += tile[m, n] * tile[m, n]


@kernel
def _update_tile(
    values: Floats,
    geometry: Geometry,
    columns: Ints,
    regressor: Floats,
    change: Floats,
    observed: Geometry,
    near: Ints,
    taper: Taper,
    relaxation: float,
) -> None:
    """Update some columns, turned so that vector instructions run across values, not members."""
    rows, _, members = values.shape
    width = len(columns)
    size = -(-rows * width // 64) * 64  # whole vectors; the padding stays zero
    space = np.zeros((members + 6) * size + 16, values.dtype)
    first = -space.ctypes.data % 64 // space.itemsize  # aligned, they run half as fast again
    space = space[first : first + (members + 6) * size]
    tile = space[: members * size].reshape(members, size)
    slope, next_slope, mean, spread, shift, new_spread = space[members * size :].reshape(6, size)
    for r in range(rows):
        for c in range(width):
            for m in range(members):
                tile[m, r * width + c] = values[r, columns[c], m]
    _centre(tile, mean, spread)

    x, y, z = geometry[0][columns].T.copy()
    heights, weights, waiting = geometry[1][:, columns], np.empty(width), near[0]
    for k in near:
        at, height = observed[0][k], observed[1][0, k]
        for c in range(width):
            weights[c] = (x[c] - at[0]) ** 2 + (y[c] - at[1]) ** 2 + (z[c] - at[2]) ** 2
        _taper_chords(weights, taper)
        _apply_and_regress(tile, change[waiting], slope, regressor[k], next_slope)
        for r in range(rows):
            old, new = next_slope[r * width :], slope[r * width :]
            for c in range(width):
                new[c] = old[c] * weights[c]
            for c in range(0 if np.isnan(height) else width):
                new[c] *= _vertical_weight(height, heights[r, c], taper)
        waiting = k
    _apply_and_regress(tile, change[waiting], slope, regressor[waiting], next_slope)

    _centre(tile, shift, new_spread)
    for r in range(rows):
        for c in range(width):
            n = r * width + c
            lost = np.sqrt(spread[n] / new_spread[n]) - 1 if new_spread[n] > 0 else 0.0
            for m in range(members):
                values[r, columns[c], m] = mean[n] + (shift[n] + tile[m, n] * (1 + relaxation * lost))


@parallel_kernel
def state_pass(
    values: Floats,
    geometry: Geometry,
    order: Ints,
    width: int,
    regressor: Floats,
    change: Floats,
    observed: Geometry,
    taper: Taper,
    relaxation: float,
) -> None:
    """Update ``values[row, column, member]`` in tiles of ``width`` columns, taken in ``order``."""
    index = _index(observed[0], taper)
    for task in numba.prange(_TASKS):
        near, squares = np.empty(len(change) + 1, np.int64), np.empty(len(change) + 1)
        for first in range(task * width, len(order), _TASKS * width):
            columns = order[first : first + width]
            count = _near_tile(index, geometry[0][columns], taper, near, squares)
            if count:
                _update_tile(
                    values, geometry, columns, regressor, change, observed, near[:count],
                    taper, relaxation,
                )  # fmt: skip


@kernel
def _near_tile(index: Index, points: Floats, taper: Taper, near: Ints, squares: Floats) -> int:
    """List, in their order, the observations that may reach any of ``points``."""
    middle = points.sum(axis=0) / len(points)
    extent = np.sqrt(((points - middle) ** 2).sum(axis=1).max())
    count = _near(index, middle, 2 * taper[0] + extent, -1, near, squares)
    near[:count].sort()
    return count
