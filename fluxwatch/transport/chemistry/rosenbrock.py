"""One step of the two-stage Rosenbrock method ROS2 (Verwer et al. 1999), on any kind of value."""

from collections.abc import Callable, Collection, Mapping, Sequence

from fluxwatch.transport.chemistry.mechanism import Mechanism, Value

# Of the two values that make it L-stable, this one also keeps a decay positive at any step.
_GAMMA = 1 + 0.5**0.5


def step(
    mechanism: Mechanism,
    amounts: Sequence[Value],
    constants: Sequence[Value],
    factors: Mapping[str, Value],
    seconds: Value,
    slow: Collection[int] = (),
) -> tuple[list[Value], list[Value]]:
    """Return the amounts after some seconds, and an estimate of each one's error.

    Like the equations, it conserves any sum of atoms. It keeps that and its order with any column
    of the Jacobian left out, which spares much work and is stable for the ``slow`` species.
    """
    # The stages solve (J - 1 / (gamma h)) u = f, which spares scaling J, and u is -gamma h k.
    matrix, shift = mechanism.jacobian(amounts, constants, factors), 1 / (_GAMMA * seconds)
    matrix = {place: slope for place, slope in matrix.items() if place[1] not in slow}
    for index in range(len(amounts)):
        matrix[index, index] = matrix.get((index, index), 0) - shift
    solve = _factorised(matrix, len(amounts))
    first = solve(mechanism.tendencies(amounts, constants, factors))
    guess = [y - (1 / _GAMMA) * u for y, u in zip(amounts, first, strict=True)]
    there, twice = mechanism.tendencies(guess, constants, factors), 2 * shift
    second = solve([f + twice * u for f, u in zip(there, first, strict=True)])
    errors = [(-0.5 / _GAMMA) * (u + v) for u, v in zip(first, second, strict=True)]
    # That is the error of the first-order guess, which overstates what has died away within the
    # step. One more solution damps just that.
    damped = solve([shift * error for error in errors])
    return [y + error for y, error in zip(guess, errors, strict=True)], damped


def _factorised(
    matrix: dict[tuple[int, int], Value], size: int
) -> Callable[[list[Value]], list[Value]]:
    """Eliminate a sparse matrix, which is used up, and return what solves with it.

    Each pivot is the diagonal element that fills in least (Markowitz's rule).
    """
    left, pivots = list(range(size)), []

    def others(pivot: int) -> tuple[list[int], list[int]]:
        rest = [index for index in left if index != pivot]
        return [i for i in rest if (i, pivot) in matrix], [j for j in rest if (pivot, j) in matrix]

    while left:
        pivot = min(left, key=lambda index: len((pair := others(index))[0]) * len(pair[1]))
        (rows, columns), inverse = others(pivot), 1 / matrix[pivot, pivot]
        left.remove(pivot)
        for row in rows:
            matrix[row, pivot] = share = matrix[row, pivot] * inverse
            for column in columns:
                matrix[row, column] = matrix.get((row, column), 0) - share * matrix[pivot, column]
        pivots.append((pivot, inverse, rows, columns))

    def solve(x: list[Value]) -> list[Value]:
        for pivot, _, rows, _ in pivots:
            for row in rows:
                x[row] = x[row] - matrix[row, pivot] * x[pivot]
        for pivot, inverse, _, columns in reversed(pivots):
            for column in columns:
                x[pivot] = x[pivot] - matrix[pivot, column] * x[column]
            x[pivot] = x[pivot] * inverse
        return x

    return solve
