"""Advection against PyMPDATA (non-oscillatory, two iterations), on one core.

Both move a tracer through the same three-dimensional flow on 225 x 165 x 16 cells with the same
time step. Fluxwatch runs 50 lanes, each with its own winds, through the kernels of a real run.
PyMPDATA runs one lane in its fastest form: periodic, with a fixed grid and uniform density.
"""

from collections.abc import Callable

import numba
import numpy as np

from benchmarks.timing import Result, cpu_seconds
from fluxwatch.core.arrays import Floats
from fluxwatch.core.noise import smooth_noise
from fluxwatch.transport import kernels

LEVELS, ROWS, COLUMNS, LANES = 16, 165, 225, 50
STEPS, REPEATS = 8, 7


def courant_numbers() -> tuple[Floats, Floats, Floats]:
    """Return a periodic flow without divergence, on the faces in z, y and x."""
    z, y, x = np.meshgrid(
        *(np.linspace(0, 2 * np.pi, n + 1) for n in (LEVELS, ROWS, COLUMNS)), indexing="ij"
    )
    eddies, rolls = 3 * np.sin(3 * x) * np.sin(2 * y), 0.25 * np.sin(4 * x) * np.sin(z)
    along_x = 0.1 + np.diff(eddies, axis=1)[1:] + np.diff(rolls, axis=0)[:, 1:]
    return -np.diff(rolls, axis=2)[:, 1:], -np.diff(eddies, axis=2)[1:], along_x


def ours(field: Floats) -> Callable[[], None]:
    """Prepare a function that takes ``STEPS`` steps, as the model's cycles of two."""
    rng, single = np.random.default_rng(0), np.float32
    flux_z, flux_y, flux_x = (np.array(flux, single, order="C") for flux in courant_numbers())
    q = np.repeat(field[..., None], LANES, axis=-1).astype(single)
    air, flat = np.ones(field.shape, single), np.ones((ROWS, COLUMNS), single)
    stream = smooth_noise(rng, (ROWS + 1, COLUMNS + 1), (11, 11), LANES)
    inflow = np.ones((LEVELS, 2 * (ROWS + COLUMNS), LANES), single)
    imported, lost = (
        np.zeros((LEVELS, ROWS + COLUMNS, LANES), single),
        np.zeros((ROWS, LANES), single),
    )
    one_step, one_worker = np.ones(ROWS, np.int64), np.zeros(LEVELS, np.int64)
    horizontal = (
        q,
        air,
        flux_x,
        flux_y,
        stream,
        np.full(LEVELS, 0.5),
        inflow,
        1.0,
        one_step,
        one_worker,
    )
    no_loss = 0.0, np.zeros((1, LANES), single)
    no_sources = np.zeros((0, ROWS, COLUMNS, LANES), single), np.zeros((0, LEVELS)), *no_loss
    no_mixing = (flat, flat, np.ones(q.shape[1:], single), flat, flat), np.zeros((0, 3), single)

    def advance() -> None:
        for _ in range(STEPS // 2):
            kernels.advect_horizontally(*horizontal, True, imported, True)
            kernels.advance_columns(
                q, air, flux_z, one_step, True, *no_sources, *no_mixing, 2.0, lost
            )
            kernels.advect_horizontally(*horizontal, True, imported, False)

    return advance


def peer(field: Floats) -> Callable[[], None]:
    """Prepare a function that takes ``STEPS`` steps."""
    from PyMPDATA import Options, ScalarField, Solver, Stepper, VectorField
    from PyMPDATA.boundary_conditions import Periodic

    options, edges = Options(n_iters=2, nonoscillatory=True), (Periodic(),) * 3
    solver = Solver(
        Stepper(options=options, grid=field.shape, n_threads=1),
        ScalarField(field, options.n_halo, edges),
        VectorField(courant_numbers(), options.n_halo, edges),
    )
    return lambda: solver.advance(STEPS)


def run() -> Result:
    """Time the two in turn, and compare their medians."""
    numba.set_num_threads(1)
    field = 1 + np.random.default_rng(1).random((LEVELS, ROWS, COLUMNS))
    both = ours(field), peer(field)
    first = [cpu_seconds(advance) for advance in both]
    our_time, peer_time = np.median(
        [[cpu_seconds(a) for a in both] for _ in range(REPEATS)], axis=0
    )
    return {
        "peer": "PyMPDATA",
        "ratio": peer_time * LANES / our_time,
        "million_cell_lane_steps_per_second": field.size * LANES * STEPS / our_time / 1e6,
        "peer_million_cell_steps_per_second": field.size * STEPS / peer_time / 1e6,
        "compile_seconds": first[0] - our_time,
        "peer_compile_seconds": first[1] - peer_time,
    }
