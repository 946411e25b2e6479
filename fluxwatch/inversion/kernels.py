"""The compiled loops of the filter. They share one file because they call each other."""

from typing import NamedTuple

import numba
import numpy as np

from fluxwatch.core.arrays import Floats, Ints, inner_kernel, kernel, parallel_kernel
from fluxwatch.core.simd import WIDTH, Vector, by_sign, load, square_root, store, total

#: Cartesian points ``[column, 3]`` and heights ``[row, column]``, in m.
Geometry = tuple[Floats, Floats]
#: The horizontal and vertical half-widths, and the radius of the sphere, in m.
Taper = tuple[float, float, float]
#: Points sorted into square buckets: each entry's own number and its point, the two axes that are
#: divided, the buckets' corner and side in m, and each one's first entry ``[row, column + 1]``.
Index = tuple[Ints, Floats, Ints, Floats, float, Ints]
#: How inflation factors learn, in the order of the names below.
Rule = Floats
_LEAST, _GREATEST, _LEAST_SPREAD, _GROWTH, _IS_GAMMA = range(5)


class Lesson(NamedTuple):
    """What teaches inflation factors."""

    factors: Floats  # [row, column, 2], with their standard deviations; changed in place
    applied: Floats  # [row, column]
    evidence: Floats  # [observation, 2], squared innovation and variance, over the error's
    rule: Rule


# What a tile holds of each value while it learns its inflation.
_FACTOR, _SPREAD, _ROOT, _SQUARES, _PRODUCT = range(5)
_MODE, _SCALE, _CORRELATION, _AT, _ABOVE = range(5, 10)  # only to refit the spread

# Each task is a patch of tiles. A stride prime to their number scatters a thread's tasks over the
# domain, so that crowded areas are shared.
_TASKS, _SCATTER = 64, 27


@inner_kernel
def gaspari_cohn(z: float) -> float:
    """Return the weight at ``z`` half-widths (Gaspari and Cohn 1999, equation 4.10)."""
    near = 1 + z * z * (-5 / 3 + z * (5 / 8 + z * (1 / 2 - z * (1 / 4))))
    far = (
        4
        + z * (-5 + z * (5 / 3 + z * (5 / 8 + z * (-1 / 2 + z * (1 / 12)))))
        - 2 / (3 * max(z, 1.0))
    )
    return near if z <= 1 else (far if z < 2 else 0.0)


@inner_kernel
def _taper_chords(squares: Floats, taper: Taper) -> None:
    """Turn squared straight-line distances into the weights of the great-circle ones."""
    half_width, _, radius = taper
    if half_width < radius / 8:
        # Unlike the library's arc sine, its series is vectorised; here it is exact to 1e-12.
        for n in range(len(squares)):
            s = squares[n] * (1 / (4 * radius * radius))
            stretch = 1 + s * (1 / 6 + s * (3 / 40 + s * (5 / 112 + s * (35 / 1152 + s * 0.0226))))
            squares[n] = gaspari_cohn(np.sqrt(squares[n]) * stretch * (1 / half_width))
    else:
        for n in range(len(squares)):
            angle = 2 * np.arcsin(min(np.sqrt(squares[n]) / (2 * radius), 1.0))
            squares[n] = gaspari_cohn(angle * radius / half_width)


@inner_kernel
def _vertical_weight(a: float, b: float, taper: Taper) -> float:
    return 1.0 if np.isnan(b) else gaspari_cohn(abs(a - b) / taper[1])


@kernel
def _index(points: Floats, taper: Taper) -> Index:
    corner = np.array([points[:, axis].min() for axis in range(3)])
    extent = np.array([points[:, axis].max() for axis in range(3)]) - corner
    axes = np.argsort(extent)[1:]
    side = max(min(taper[0] / 2, extent.max()), extent.max() / 1000, 1e-9)
    rows, columns = int(extent[axes[0]] / side) + 1, int(extent[axes[1]] / side) + 1
    row, column = [((points[:, axis] - corner[axis]) / side).astype(np.int64) for axis in axes]
    bucket = row * (columns + 1) + column
    order = np.argsort(bucket)
    starts = np.searchsorted(bucket[order], np.arange(rows * (columns + 1)))
    return order, points[order], axes, corner, side, starts.reshape(rows, columns + 1)


@inner_kernel
def _near(index: Index, at: Floats, reach: float, after: int, found: Ints, squares: Floats) -> int:
    """List the index's entries within ``reach`` and numbered above ``after``; return how many."""
    order, points, axes, corner, side, starts = index
    (rows, edges), radius, count = starts.shape, reach / side, 0
    y = (at[axes[0]] - corner[axes[0]]) / side
    x = (at[axes[1]] - corner[axes[1]]) / side
    at_x, at_y, at_z = at[0], at[1], at[2]
    for row in range(int(max(y - radius, 0.0)), int(min(y + radius + 1, rows))):
        half = np.sqrt(max(radius**2 - max(row - y, y - row - 1, 0.0) ** 2, 0.0))
        first = starts[row, int(min(max(x - half, 0.0), edges - 1))]
        last = starts[row, int(min(max(x + half + 1, 0.0), edges - 1))]
        for n in range(np.uint64(first), np.uint64(last)):
            square = (
                (points[n, 0] - at_x) ** 2 + (points[n, 1] - at_y) ** 2 + (points[n, 2] - at_z) ** 2
            )
            # Always writing, and counting only a hit, avoids a branch that cannot be foreseen.
            found[np.uint64(count)], squares[np.uint64(count)] = n, square
            count += (order[n] > after) & (square < reach * reach)
    return count


@inner_kernel
def _change(change: Floats, direction: Floats, effect: Floats) -> None:
    """Spell out what an observation adds to each member, per unit of regression."""
    for m in range(len(change)):
        change[m] = effect[0] + effect[1] * direction[m]


@inner_kernel
def _regress(
    values: Floats, which: Ints, weights: Floats, direction: Floats, change: Floats
) -> None:
    """Apply one observation, ``[1, member]``, to the rows ``which``; ``weights`` become slopes."""
    for n in range(len(which)):
        product = load(values, which[n]) * load(direction, 0)
        for first in range(WIDTH, values.shape[1], WIDTH):
            product += load(values[:, first:], which[n]) * load(direction[:, first:], 0)
        weights[n] *= total(product)
    for first in range(0, values.shape[1], WIDTH):
        part, step = values[:, first:], load(change[:, first:], 0)
        for n in range(len(which)):
            _nudge(part, which[n], weights[n] * step)


@kernel
def observation_pass(
    forecast: Floats,
    value: Floats,
    error: Floats,
    sensitivity: Floats,
    terms: Floats,
    geometry: Geometry,
    taper: Taper,
) -> Floats:
    """Turn ``forecast`` into the ``direction`` of ``Increments``, and return their ``effect``."""
    (size, members), (points, heights) = forecast.shape, geometry
    index, later, weights = _index(points, taper), np.empty(size + 1, np.int64), np.empty(size + 1)
    # In the order of the index, neighbours lie together in memory.
    order = index[0]
    ensemble, entry = forecast[order], np.empty(size, np.int64)
    entry[order] = np.arange(size)
    effect, change, known = np.zeros((size, 2)), np.empty((1, members)), np.empty((1, members))
    every_term, everywhere = np.arange(len(terms)), np.ones(len(terms))
    for k in range(size):
        h = ensemble[entry[k]]
        known[:] = 0.0
        for term in range(len(terms)):
            for m in range(members):
                known[0, m] += sensitivity[k, term] * terms[term, m]
        h += known[0]
        mean = _take_mean(h)
        _take_mean(h)  # what rounding left of it would be regressed on the size of each value
        norm = np.sqrt(np.sum(h * h))
        if norm <= 1e-14 * abs(mean):  # no spread, so nothing can be learnt
            h[:] = 0.0
            continue
        gain = 1 / (1 + (members - 1) * (error[k] / norm) ** 2)
        h *= 1 / norm
        effect[k, 0], effect[k, 1] = gain * (value[k] - mean) / norm, np.sqrt(1 - gain) - 1

        _change(change[0], h, effect[k])
        direction = ensemble[entry[k] : entry[k] + 1]
        _take_mean(known[0])
        # Terms that are large beside the error, and that the rest of the forecast opposes, would
        # overshoot and grow without end. They get no more than their true covariance then.
        own = np.sum(known * known)
        least = max(1 - 4 * own / ((members - 1) * error[k] ** 2), 0.0)
        true = np.sum(known[0] * h) * norm / own if own else 1.0
        everywhere[:] = min(max(true, least), 1.0) / norm
        _regress(terms, every_term, everywhere, known, change)
        count = _near(index, points[k], 2 * taper[0], k, later, weights)
        _taper_chords(weights[:count], taper)
        for n in range(0 if np.isnan(heights[0, k]) else count):
            weights[n] *= _vertical_weight(heights[0, k], heights[0, order[later[n]]], taper)
        _regress(ensemble, later[:count], weights, direction, change)
    for k in range(size):
        for m in range(members):
            forecast[k, m] = ensemble[entry[k], m]
    return effect


@kernel
def _take_mean(values: Floats) -> float:
    mean = float(values.mean())
    values -= mean
    return mean


@inner_kernel
def _apply_and_regress(tile: Floats, change: Floats, direction: Floats) -> None:
    """Apply one observation to a tile, and regress the result on the next, in one pass.

    ``tile[vector, member + 1, lane]`` has the slopes after its members. Four vectors at a time
    give the processor four independent sums.
    """
    end = len(change)
    for first in range(0, len(tile), 4):
        a, b, c, d = tile[first], tile[first + 1], tile[first + 2], tile[first + 3]
        slope_a, slope_b, slope_c, slope_d = load(a, end), load(b, end), load(c, end), load(d, end)
        sum_a = sum_b = sum_c = sum_d = 0 * slope_a
        for m in range(end):
            step, weight = change[m], direction[m]
            sum_a += weight * _nudge(a, m, step * slope_a)
            sum_b += weight * _nudge(b, m, step * slope_b)
            sum_c += weight * _nudge(c, m, step * slope_c)
            sum_d += weight * _nudge(d, m, step * slope_d)
        store(a, end, sum_a)
        store(b, end, sum_b)
        store(c, end, sum_c)
        store(d, end, sum_d)


@inner_kernel
def _nudge(values: Floats, index: int, amount: Vector) -> Vector:
    result = load(values, index) + amount
    store(values, index, result)
    return result


@inner_kernel
def _centre(values: Floats, moments: Floats) -> None:
    """Take the mean out of ``values[member, lane]``; store it and the sum of squares left."""
    mean = load(values, 0)
    for m in range(1, len(values)):
        mean += load(values, m)
    mean /= len(values)
    squares = 0 * mean
    for m in range(len(values)):
        departure = _nudge(values, m, 0 - mean)
        squares += departure * departure
    store(moments, 0, mean)
    store(moments, 1, squares)


@inner_kernel
def _scale_of_gamma(factor: Vector, spread: Vector, steps: int) -> Vector:
    """Return the mode over the rate of an inverse gamma with this mode and standard deviation."""
    c = spread * spread / max(factor * factor, 1e-12)
    k = c / (1 + 7 * c)
    for _ in range(steps):  # Newton's method on a convex cubic, which cannot overshoot
        lead = c * (1 - 2 * k)
        k += (lead * (1 - 2 * k) * (1 - 3 * k) - k) / (lead * (7 - 18 * k) + 1)
    return k


@inner_kernel
def _expected_square(root: Vector, g: Vector, plain: Vector, bias: float) -> Vector:
    """Return the squared innovation that the root of a factor implies (Anderson 2009, eq. 7)."""
    widening = (1 + g * (root - 1)) * (1 + g * (root - 1))
    return by_sign(bias - widening, widening, widening - bias) * plain + 1


@inner_kernel
def _refit_spreads(held: Floats, square: float, rule: Rule) -> None:
    """Fit the prior's kind of distribution to the posterior at its mode and one spread above."""
    for n in range(WIDTH):
        old, new, s, k = held[_FACTOR, n], held[_MODE, n], held[_SPREAD, n], held[_SCALE, n]
        at, above = held[_AT, n], held[_ABOVE, n]
        if not (held[_CORRELATION, n] > 0 and s > rule[_LEAST_SPREAD] and new > 0):
            continue
        ratio = square / 2 * (1 / at - 1 / above) + np.log(at / above) / 2
        if rule[_IS_GAMMA]:
            step = 1 / new - 1 / (new + s)
            ratio += (old * step - np.log((new + s) / new)) / k
            rate = ratio / (np.log(new / (new + s)) / new + step)
            shape = rate / new - 1
            fitted = rate / ((shape - 1) * np.sqrt(max(shape - 2, 1e-300)))
            is_sound = min(shape, 1 / k - 1) > 2 and fitted <= rule[_GROWTH] * s
        else:
            ratio -= ((new + s - old) ** 2 - (new - old) ** 2) / (2 * s * s)
            fitted, is_sound = min(s, s / np.sqrt(-2 * ratio)), ratio <= np.log(0.99)
        if is_sound:
            held[_SPREAD, n] = max(fitted, rule[_LEAST_SPREAD])


@inner_kernel
def _learn(
    held: Floats, slope: Vector, evidence: Floats, shrink: float, bias: float, rule: Rule
) -> None:
    """Let one observation teach a vector's factors, before it updates their values."""
    old, s, squares = load(held, _FACTOR), load(held, _SPREAD), load(held, _SQUARES)
    g = by_sign(squares, min(square_root(slope * slope / squares), 1), 0)
    store(held, _SQUARES, squares + slope * shrink * (2 * load(held, _PRODUCT) + slope * shrink))
    root, applied = max(square_root(old), 1e-9), 1 + g * (load(held, _ROOT) - 1)
    plain = evidence[1] / (applied * applied)
    expected = _expected_square(root, g, plain, bias)
    # The likelihood is replaced by its tangent, of this slope.
    q = plain * g * (1 - g + g * root) * (evidence[0] - expected) / (2 * expected * expected * root)
    k = 0 * q
    if rule[_IS_GAMMA]:
        k = _scale_of_gamma(old, s, 7 if held.itemsize == 8 else 4)
        b, c = 1 - 2 * k * old * q, k * old * old * q
        width = square_root(b * b + 4 * (1 - k) * q * c)
        new = old + 2 * c / by_sign(0 - b, b - width, b + width)
        new = by_sign(new, new, old)
    else:
        new = old + 2 * q * s * s / (1 + square_root(1 + 4 * q * q * s * s))
    if total(max(s - rule[_LEAST_SPREAD], 0)) > 0:
        store(held, _MODE, new)
        store(held, _SCALE, k)
        store(held, _CORRELATION, g)
        store(held, _AT, _expected_square(square_root(new), g, plain, bias))
        store(held, _ABOVE, _expected_square(square_root(new + s), g, plain, bias))
        _refit_spreads(held, evidence[0], rule)
    store(held, _FACTOR, by_sign(g, min(max(new, rule[_LEAST]), rule[_GREATEST]), old))


@kernel
def _update_tile(
    values: Floats,
    geometry: Geometry,
    columns: Ints,
    direction: Floats,
    effect: Floats,
    observed: Geometry,
    near: Ints,
    taper: Taper,
    relaxation: float,
    lesson: Lesson | None,
) -> None:
    """Update some columns, turned so that vectors run across columns and not across members."""
    (rows, _, members), width = values.shape, len(columns)
    across = -(-width // WIDTH)  # vectors in a row
    vectors = -(-rows * across // 4) * 4
    size = vectors * (members + 1) * WIDTH
    space = np.zeros(size + WIDTH, values.dtype)
    aligned = -np.int64(space.ctypes.data) % 64 // space.itemsize  # to a cache line
    tile = space[aligned : aligned + size].reshape(vectors, members + 1, WIDTH)
    before, after = np.empty((2, vectors, 2, WIDTH), values.dtype)
    for r in range(rows):
        for c in range(width):
            for m in range(members):
                tile[r * across + c // WIDTH, m, c % WIDTH] = values[r, columns[c], m]
    for v in range(vectors):
        _centre(tile[v, :members], before[v])

    held = np.zeros((0 if lesson is None else rows * across, _ABOVE + 1, WIDTH), values.dtype)
    if lesson is not None:
        for r in range(rows):
            for c in range(width):
                v, lane = r * across + c // WIDTH, c % WIDTH
                held[v, _FACTOR, lane], held[v, _SPREAD, lane] = lesson.factors[r, columns[c]]
                held[v, _ROOT, lane] = np.sqrt(lesson.applied[r, columns[c]])
                held[v, _SQUARES, lane] = before[v, 1, lane]

    points, heights = geometry[0][columns].T.copy(), geometry[1][:, columns]
    squares, weights = np.empty(width), np.zeros((across, WIDTH), values.dtype)
    _run_through(
        tile,
        points,
        heights,
        direction,
        effect,
        observed,
        near,
        taper,
        squares,
        weights.ravel(),
        weights,
        np.zeros(members, values.dtype),
        lesson,
        held,
    )
    if lesson is not None:
        for r in range(rows):
            for c in range(width):
                for moment in (_FACTOR, _SPREAD):
                    lesson.factors[r, columns[c], moment] = held[
                        r * across + c // WIDTH, moment, c % WIDTH
                    ]

    for v in range(vectors):
        _centre(tile[v, :members], after[v])
    for r in range(rows):
        for c in range(width):
            v, lane = r * across + c // WIDTH, c % WIDTH
            lost = np.sqrt(before[v, 1, lane] / after[v, 1, lane]) - 1 if after[v, 1, lane] else 0.0
            mean, stretch = (
                np.float64(before[v, 0, lane]) + after[v, 0, lane],
                1 + relaxation * lost,
            )
            for m in range(members):
                values[r, columns[c], m] = mean + stretch * tile[v, m, lane]


@inner_kernel
def _run_through(
    tile: Floats,
    points: Floats,
    heights: Floats,
    direction: Floats,
    effect: Floats,
    observed: Geometry,
    near: Ints,
    taper: Taper,
    squares: Floats,
    weights: Floats,
    by_vector: Floats,
    change: Floats,
    lesson: Lesson | None,
    held: Floats,
) -> None:
    """Apply the observations ``near`` to a tile, each with its localised regression slope."""
    members, across, is_level = len(change), len(by_vector), True
    for row in heights:
        for own in row:
            is_level &= own == row[0] or (np.isnan(own) and np.isnan(row[0]))
    for k in near:
        (x, y, z), height = observed[0][k], observed[1][0, k]
        for c in range(len(squares)):
            squares[c] = (points[0, c] - x) ** 2 + (points[1, c] - y) ** 2 + (points[2, c] - z) ** 2
        _taper_chords(squares, taper)
        for c in range(len(squares)):
            weights[c] = squares[c]
        _apply_and_regress(tile, change, direction[k])
        for v in range(len(held)):
            store(held[v], _PRODUCT, load(tile[v], members))
        for part in range(across):
            for v in range(part, len(heights) * across, across):
                store(tile[v], members, load(tile[v], members) * load(by_vector, part))
        for r in range(0 if np.isnan(height) else len(heights)):
            if is_level:
                weight = _vertical_weight(height, heights[r, 0], taper)
                for v in range(r * across, (r + 1) * across):
                    store(tile[v], members, load(tile[v], members) * weight)
                continue
            for c in range(len(squares)):
                weight = _vertical_weight(height, heights[r, c], taper)
                tile[r * across + c // WIDTH, members, c % WIDTH] *= weight
        if lesson is not None:
            evidence, rule = lesson.evidence[k], lesson.rule
            for v in range(len(held)):
                _learn(
                    held[v],
                    load(tile[v], members),
                    evidence,
                    effect[k, 1],
                    rule[_IS_GAMMA] / members,
                    rule,
                )
        _change(change, direction[k], effect[k])
    _apply_and_regress(tile, change, direction[0])


@parallel_kernel
def state_pass(
    values: Floats,
    geometry: Geometry,
    order: Ints,
    width: int,
    direction: Floats,
    effect: Floats,
    observed: Geometry,
    taper: Taper,
    relaxation: float,
    lesson: Lesson | None,
) -> None:
    """Update ``values[row, column, member]`` in tiles of ``width`` columns, taken in ``order``."""
    index, share = _index(observed[0], taper), -(-len(order) // (_TASKS * width)) * width
    for task in numba.prange(_TASKS):
        near, squares = np.empty(len(effect) + 1, np.int64), np.empty(len(effect) + 1)
        start = task * _SCATTER % _TASKS * share
        for first in range(start, min(start + share, len(order)), width):
            columns = order[first : first + width]
            count = _near_tile(index, geometry[0][columns], taper, near, squares)
            if count:
                _update_tile(
                    values, geometry, columns, direction, effect, observed, near[:count],
                    taper, relaxation, lesson,
                )  # fmt: skip


@kernel
def _near_tile(index: Index, points: Floats, taper: Taper, near: Ints, squares: Floats) -> int:
    """List, in their order, the observations that may reach any of ``points``."""
    middle = points.sum(axis=0) / len(points)
    extent = np.sqrt(((points - middle) ** 2).sum(axis=1).max())
    count = _near(index, middle, 2 * taper[0] + extent, -1, near, squares)
    near[:count] = np.sort(index[0][near[:count]])
    return count
