"""The compiled solver: a Rosenbrock step traced into vector instructions, under step control.

numba's cache tells mechanisms apart, but misses edits to ``mechanism.py`` and ``rosenbrock.py``:
run ``make clean`` after making one.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce
from operator import add
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types

from fluxwatch.core.arrays import Floats, Ints, inner_kernel, parallel_kernel
from fluxwatch.core.simd import (
    TRACED_WIDTH,
    WIDTH,
    Traced,
    Vector,
    by_sign,
    filled,
    load,
    store_all,
)
from fluxwatch.transport.chemistry.mechanism import Mechanism
from fluxwatch.transport.chemistry.rosenbrock import step

_LEAST = 1e-12  # no amount falls below this: products of much less would be denormal, and slow
_SHORTEST, _MOST_TRIES = 1e-9, 2000  # the first as a share of the span
_LANES = np.arange(WIDTH, dtype=np.float32)[None]
_SHUFFLE = 2**31 - 1  # a prime
_BLOCK = 64  # cells that a thread takes with one set of buffers


class Solver:
    """Advances ``[cell, species, lane]``.

    Sixteen lanes share their steps, and the lanes that are left over join those of the next cells.
    A step's error in each species of ``floors`` must stay under ``tolerance`` times the sum of its
    amount and its floor. The others, such as radicals, follow those. ``first`` orders the species,
    and ``slow`` names those that outlast any step.
    """

    def __init__(
        self,
        equations: Iterable[str],
        floors: Mapping[str, float],
        tolerance: float,
        first: Sequence[str] = (),
        slow: Sequence[str] = (),
    ) -> None:
        self.mechanism = Mechanism.parse(lines := list(equations), first)
        self._advance = _compiled(json.dumps([lines, dict(floors), first, slow]))
        self._tolerance = np.float32(tolerance)

    def advance(
        self,
        amounts: Floats,
        constants: Floats,
        factors: Floats,
        seconds: float,
        *,
        rest: Floats | None = None,
        sun: Floats | None = None,
    ) -> tuple[Ints, Ints]:
        """Advance float32 ``amounts`` in place; return each cell's tries, and its failures.

        The last species may be kept apart, in ``rest``. ``factors`` is ``[factor, lane]``.
        ``constants[cell, equation]`` are multiplied by ``sun``, whose rows repeat if fewer.
        A step that is too inexact is tried again shorter. Lanes that still fail stay as they were.
        """
        (cells, species, lanes), mechanism = amounts.shape, self.mechanism
        rest = np.empty((cells, 0, lanes), np.float32) if rest is None else rest
        sun = np.ones((1, len(mechanism.equations))) if sun is None else sun
        if any(one.dtype != np.float32 or not one.flags.c_contiguous for one in (amounts, rest)):
            raise ValueError("the amounts must be a contiguous float32 array")
        given = rest.shape, constants.shape, sun.shape[1], factors.shape
        others, equations = len(mechanism.species) - species, len(mechanism.equations)
        wanted = (cells, others, lanes), (cells, equations), equations
        if given != (*wanted, (len(mechanism.factors), lanes)):
            raise ValueError("the amounts, constants and factors do not fit the mechanism")
        tries, failures = np.zeros((2, cells), np.int32)
        single = (np.ascontiguousarray(one, np.float32) for one in (constants, sun, factors[None]))
        self._advance(amounts, rest, *single, float(seconds), self._tolerance, tries, failures)
        return tries, failures


@extending.intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _try_step(
    typing: Any,
    text: Any,
    before: Any,
    after: Any,
    constants: Any,
    factors: Any,
    seconds: Any,
    lane: Any,
) -> Any:
    """Fill some lanes of ``after[species, WIDTH]``; return the largest relative error, or NaN."""
    if not isinstance(text, types.StringLiteral):
        return None
    equations, floors, first, slow = json.loads(text.literal_value)
    mechanism = Mechanism.parse(equations, first)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        old, new, rates, own = (
            builder.gep(context.make_array(kind)(context, builder, value).data, [values[6]])
            for kind, value in zip(signature.args[1:5], values[1:5], strict=True)
        )
        amounts, errors = step(
            mechanism,
            # A member's sources may be negative.
            [Traced.row(builder, old, n).max(_LEAST) for n in range(len(mechanism.species))],
            [Traced.row(builder, rates, n) for n in range(len(equations))],
            {name: Traced.row(builder, own, n) for n, name in enumerate(mechanism.factors)},
            Traced.filled(builder, values[5]),
            [mechanism.species.index(name) for name in slow],
        )
        worst, everything = 0 * amounts[0], reduce(add, amounts)
        for index, name in enumerate(mechanism.species):
            (kept := amounts[index].max(_LEAST)).store(new, index)
            if name in floors:  # what is cut off below zero is an error too
                size = errors[index].max(0 - errors[index]) + (kept - amounts[index])
                worst = worst.max(size * (1 / (kept + floors[name])))
        return builder.fadd(worst.reduced("fmax"), (0 * everything).reduced("fadd"))

    return types.float32(text, before, after, constants, factors, types.float32, types.intp), emit


@inner_kernel
def _gather(work: Floats, row: int, given: Floats, lane: int, cells: int) -> None:
    """Fill rows of ``work`` from the lanes, from ``lane`` on, of ``given[cell, row, lane]``.

    Those of several cells go side by side. Any room that is left takes copies, since empty air
    would set the steps.
    """
    rows, count = work[row:], given.shape[2] - lane
    for n in range(given.shape[1]):
        store_all(rows, n, by_sign(_has(count), load(given[0, :, lane:], n), given[0, n, lane]))
    for cell in range(1, cells):
        _copy(given[min(cell, len(given) - 1), :, lane:], rows[:, cell * count :], count)


@inner_kernel
def _scatter(work: Floats, row: int, given: Floats, lane: int, cells: int) -> None:
    rows, count = work[row : row + given.shape[1]], given.shape[2] - lane
    if count >= WIDTH:
        for n in range(len(rows)):
            store_all(given[0, :, lane:], n, load(rows, n))
        return
    for cell in range(cells):
        _copy(rows[:, cell * count :], given[cell, :, lane:], count)


@inner_kernel
def _copy(source: Floats, target: Floats, count: int) -> None:
    for lane in range(count):
        for n in range(len(source)):
            target[n, lane] = source[n, lane]


@inner_kernel
def _has(count: int) -> Vector:
    return count - load(_LANES, 0)


@inner_kernel
def _fill_rates(
    rates: Floats, constants: Floats, sun: Floats, at: int, cells: int, count: int
) -> None:
    """Give ``count`` lanes the constants of each of some cells."""
    light = sun[at % len(sun)]
    for n in range(len(rates)):
        store_all(rates, n, filled(constants[at, n] * light[n]))
    for cell in range(1, cells):
        light = sun[(at + cell) % len(sun)]
        for own in range(cell * count, (cell + 1) * count):
            for n in range(len(rates)):
                rates[n, own] = constants[at + cell, n] * light[n]


@inner_kernel
def _integrate(
    text: str, work: Floats, rates: Floats, own: Floats, lanes: int, span: float, tolerance: float
) -> tuple[int, int]:
    """Begin in ``work[0]``; return which of the two ends the span, or -1, and the tries."""
    left, seconds, now, taken = span, span, 0, 0
    while left > 0 and taken < _MOST_TRIES and seconds > _SHORTEST * span:
        # Equal steps to the end, so that the last is no sliver.
        seconds, error, lane = left / np.ceil(left / seconds), 0.0, 0
        while lane < lanes:
            found = _try_step(text, work[now], work[1 - now], rates, own, seconds, lane)
            error, lane = np.maximum(error, found), lane + TRACED_WIDTH
        taken, ratio = taken + 1, error / tolerance
        if ratio <= 1:
            left, now = left - seconds, 1 - now
        # The comparison is false for NaN too.
        seconds *= min(0.9 / np.sqrt(ratio), 8.0) if ratio < 100 else 0.1
    return -1 if left > 0 else now, taken


@cache
def _compiled(text: str) -> Callable[..., None]:
    @parallel_kernel
    def advance(
        amounts: Floats,
        rest: Floats,
        constants: Floats,
        sun: Floats,
        factors: Floats,
        span: float,
        tolerance: float,
        tries: Ints,
        failures: Ints,
    ) -> None:
        cells, carried, lanes = amounts.shape
        species, blocks = carried + rest.shape[1], -(-cells // _BLOCK)
        whole = lanes // WIDTH * WIDTH
        for turn in numba.prange(blocks):
            block = turn * _SHUFFLE % blocks  # the lowest layers take most steps, so deal them out
            work = np.empty((2, species, WIDTH), np.float32)
            own = np.empty((factors.shape[1], WIDTH), np.float32)
            rates = np.empty((constants.shape[1], WIDTH), np.float32)
            begin, end = block * _BLOCK, min((block + 1) * _BLOCK, cells)
            for lowest, highest in ((0, whole), (whole, lanes)):
                count = max(min(highest - lowest, WIDTH), 1)
                cell, most = begin, WIDTH // count
                while cell < end and highest > lowest:
                    together = min(most, end - cell)
                    _fill_rates(rates, constants, sun, cell, together, count)
                    for lane in range(lowest, highest, WIDTH):
                        _gather(own, 0, factors, lane, together)
                        _gather(work[0], 0, amounts[cell:], lane, together)
                        _gather(work[0], carried, rest[cell:], lane, together)
                        now, taken = _integrate(
                            text, work, rates, own, together * count, span, tolerance
                        )
                        tries[cell] += taken
                        if now >= 0:
                            _scatter(work[now], 0, amounts[cell:], lane, together)
                            _scatter(work[now], carried, rest[cell:], lane, together)
                        elif together > 1:
                            most, together = 1, 0  # find out which of the cells it is
                        else:
                            failures[cell] += 1
                    cell += together

    return advance
