"""The serial filter against NEDAS's EAKF kernels, on one core.

Both get the same ensemble and observations on a plane, and must agree. Fluxwatch is timed on a
float32 state, as in a real run, and again in NEDAS's double precision.
"""

from dataclasses import dataclass
from functools import partial

import numba
import numpy as np

from benchmarks.timing import Result, cpu_seconds
from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.noise import smooth_noise
from fluxwatch.inversion.filter import Localisation, Places, assimilate, update

CELL, HALF_WIDTH, MEMBERS = 27e3, 150e3, 50


@dataclass(frozen=True)
class Problem:
    """Two fields ``[field, cell, member]``, of which the second is observed at some cells."""

    state: Floats
    points: Floats
    observed: Ints
    value: Floats
    error: Floats


def make_problem(rows: int, columns: int, observations: int) -> Problem:
    """Draw correlated fields, and observations of different cells in a random order."""
    rng = np.random.default_rng(0)
    first, second = (smooth_noise(rng, (rows, columns), (5, 5), MEMBERS) for _ in range(2))
    state = np.stack([first, first + second]).reshape(2, -1, MEMBERS).astype(np.float64)
    y, x = np.indices((rows, columns)).reshape(2, -1) * CELL
    observed = rng.permutation(rows * columns)[:observations]
    value, error = rng.normal(size=observations), np.ones(observations)
    return Problem(state, np.stack([x, y, 0 * x], axis=1), observed, value, error)


def ours(problem: Problem, state: Floats) -> None:
    """Analyse ``state[field, cell, member]`` in place."""
    increments = assimilate(
        state[1, problem.observed],
        problem.value,
        problem.error,
        Places(problem.points[problem.observed]),
        Localisation(HALF_WIDTH, radius=np.inf),
    )
    update(state, Places(problem.points), increments)


def peer(problem: Problem, state: Floats) -> None:
    """Analyse ``state[member, field, cell]`` in place, as NEDAS's serial assimilator does."""
    from NEDAS.assim_tools.assimilators.EAKF import core
    from NEDAS.assim_tools.localization.distance_based import gaspari_cohn_func, step_func

    x, y = problem.points[:, 0].copy(), problem.points[:, 1].copy()
    observed_x, observed_y = x[problem.observed], y[problem.observed]
    forecast = state[:, 1, problem.observed].copy()
    used = np.zeros(len(observed_x), dtype=bool)
    # It has no switch for vertical and temporal localisation; a step is its cheapest taper.
    tapers = 2 * HALF_WIDTH, 1.0, 1.0, gaspari_cohn_func, step_func, step_func
    level, no_gap, everything = np.zeros(state.shape[1:]), np.zeros(len(used)), np.ones(len(used))
    for k in range(len(used)):
        prior, used[k] = forecast[:, k].copy(), True
        change = core.obs_increment_eakf(prior, problem.value[k], problem.error[k])
        distance = np.sqrt((x - observed_x[k]) ** 2 + (y - observed_y[k]) ** 2)
        core.update_local_state_linear(
            state, prior, change, distance, level, np.zeros(2), *tapers, np.ones(2)
        )
        distance = distance[problem.observed]
        core.update_local_obs_linear(
            forecast, used, prior, change, distance, no_gap, no_gap, *tapers, everything
        )


def timed(
    problem: Problem, precision: type, expected: Floats, tolerance: float
) -> tuple[float, float]:
    """Return our median time, and our largest difference from ``expected``."""
    states: list[Floats] = [problem.state.astype(precision) for _ in range(5)]
    seconds = np.median([cpu_seconds(partial(ours, problem, state)) for state in states])
    difference = float(np.abs(states[0] - expected).max())
    if not difference < tolerance:
        raise AssertionError(f"the two analyses differ by {difference}")
    return float(seconds), difference


def run() -> Result:
    """Time both on 225 x 165 cells with 21,276 observations."""
    numba.set_num_threads(1)
    small, problem = make_problem(8, 8, 5), make_problem(165, 225, 21_276)
    our_start = sum(cpu_seconds(partial(ours, small, small.state.astype(kind))) for kind in "fd")
    peer_start = cpu_seconds(lambda: peer(small, small.state.transpose(2, 0, 1).copy()))
    theirs = problem.state.transpose(2, 0, 1).copy()
    peer_time = cpu_seconds(lambda: peer(problem, theirs))
    single, single_difference = timed(problem, np.float32, theirs.transpose(1, 2, 0), 1e-4)
    double, double_difference = timed(problem, np.float64, theirs.transpose(1, 2, 0), 1e-9)
    return {
        "peer": "NEDAS",
        "ratio": peer_time / single,
        "seconds": single,
        "largest_difference": single_difference,
        "double_precision_ratio": peer_time / double,
        "double_precision_difference": double_difference,
        "peer_seconds": peer_time,
        "compile_seconds": our_start,
        "peer_compile_seconds": peer_start,
    }
