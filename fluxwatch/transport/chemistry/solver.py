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

from fluxwatch.core.arrays import Floats, Ints, parallel_kernel
from fluxwatch.core.simd import WIDTH, Traced, by_sign, load, store
from fluxwatch.transport.chemistry.mechanism import Mechanism
from fluxwatch.transport.chemistry.rosenbrock import step

_LEAST = 1e-12  # no amount falls below this: products of much less would be denormal, and slow
_SHORTEST, _MOST_TRIES = 1e-9, 2000  # the first as a share of the span
_BLOCK = 64  # cells that a thread takes with one set of buffers


class Solver:
    """Advances ``[cell, species, lane]``. Sixteen lanes of a cell share their steps.

    A step's error in each species of ``floors`` must stay under ``tolerance`` times the sum of its
    amount and its floor. The others, such as radicals, follow those.
    """

    def __init__(
        self,
        equations: Iterable[str],
        floors: Mapping[str, float],
        tolerance: float,
        first: Sequence[str] = (),
    ) -> None:
        self.mechanism = Mechanism.parse(lines := list(equations), first)
        self._advance = _compiled(json.dumps([lines, dict(floors), first]))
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
        single = (np.ascontiguousarray(one, np.float32) for one in (constants, sun, factors))
        self._advance(amounts, rest, *single, float(seconds), self._tolerance, tries, failures)
        return tries, failures


@extending.intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _try_step(
    typing: Any, text: Any, before: Any, after: Any, constants: Any, factors: Any, seconds: Any
) -> Any:
    """Fill ``after[species, WIDTH]``; return the largest relative error, or NaN."""
    if not isinstance(text, types.StringLiteral):
        return None
    equations, floors, first = json.loads(text.literal_value)
    mechanism = Mechanism.parse(equations, first)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        old, new, rates, own = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[1:5], values[1:5], strict=True)
        )
        amounts, errors = step(
            mechanism,
            [Traced.row(builder, old, n) for n in range(len(mechanism.species))],
            [Traced.element(builder, rates, n) for n in range(len(equations))],
            {name: Traced.row(builder, own, n) for n, name in enumerate(mechanism.factors)},
            Traced.filled(builder, values[5]),
        )
        worst, everything = 0 * amounts[0], reduce(add, amounts)
        for index, name in enumerate(mechanism.species):
            (kept := amounts[index].max(_LEAST)).store(new, index)
            if name in floors:  # what is cut off below zero is an error too
                size = errors[index].max(0 - errors[index]) + (kept - amounts[index])
                worst = worst.max(size * (1 / (kept + floors[name])))
        return builder.fadd(worst.reduced("fmax"), (0 * everything).reduced("fadd"))

    return types.float32(text, before, after, constants, factors, types.float32), emit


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
        species = carried + rest.shape[1]
        ones = np.ones((1, lanes), np.float32)
        for block in numba.prange(-(-cells // _BLOCK)):
            work = np.empty((2, species, WIDTH), np.float32)
            own = np.empty((len(factors), WIDTH), np.float32)
            rates = np.empty(constants.shape[1], np.float32)
            for cell in range(block * _BLOCK, min((block + 1) * _BLOCK, cells)):
                light = sun[cell % len(sun)]
                for n in range(len(rates)):
                    rates[n] = constants[cell, n] * light[n]
                for first in range(0, lanes, WIDTH):
                    boxes, others = amounts[cell, :, first:], rest[cell, :, first:]
                    # Lanes beyond the last copy the first: as empty air they would set the steps.
                    is_real = load(ones[:, first:], 0)
                    for n in range(carried):
                        store(work[0], n, by_sign(is_real, load(boxes, n), boxes[n, 0]))
                    for n in range(len(others)):
                        store(work[0], carried + n, by_sign(is_real, load(others, n), others[n, 0]))
                    for n in range(species):  # a member's sources may be negative
                        store(work[0], n, max(load(work[0], n), _LEAST))
                    for n in range(len(factors)):
                        given = load(factors[:, first:], n)
                        store(own, n, by_sign(is_real, given, factors[n, first]))
                    left, seconds, now, count = span, span, 0, 0
                    while left > 0 and count < _MOST_TRIES and seconds > _SHORTEST * span:
                        # Equal steps to the end, so that the last is no sliver.
                        seconds = left / np.ceil(left / seconds)
                        error = _try_step(text, work[now], work[1 - now], rates, own, seconds)
                        count, ratio = count + 1, error / tolerance
                        if ratio <= 1:
                            left, now = left - seconds, 1 - now
                        # The comparison is false for NaN too.
                        seconds *= min(0.9 / np.sqrt(ratio), 8.0) if ratio < 100 else 0.1
                    tries[cell] += count
                    failures[cell] += left > 0
                    if left <= 0:
                        for n in range(carried):
                            store(boxes, n, load(work[now], n))
                        for n in range(len(others)):
                            store(others, n, load(work[now], carried + n))

    return advance
