"""3D-Var: the air that best fits a first guess and some observations.

The increment is ``spread * (roots @ control)``, where the roots of the correlations along the three
axes are small matrices. The cost is quadratic in the control, and conjugate gradients find its
least value without the covariance ever being formed.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from fluxwatch.core.arrays import Floats
from fluxwatch.core.interpolate import Stencil
from fluxwatch.core.noise import correlation_root, vertical_root
from fluxwatch.core.observations import Observations
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.sampling import level_weights

_TOLERANCE, _MOST_ITERATIONS = 1e-8, 1000


def correct_air(
    mesh: Mesh,
    spread: Floats,
    lengths: tuple[float, float],
    seen: Observations,
    misfit: Floats,
    error: Floats,
) -> tuple[Floats, Floats]:
    """Return the increment ``[level, y, x]``, and what it adds to each observation's equivalent.

    ``spread`` is the first guess's error, and ``lengths`` are its Gaussian correlation's, in m
    across and upward. ``misfit`` is observed minus guessed; an infinite ``error`` leaves one out.
    """
    (dy, dx), (rows, columns), operator = mesh.grid.spacing, mesh.grid.shape, _operator(seen, mesh)
    roots = [
        vertical_root(mesh.heights, lengths[1]),
        correlation_root(rows, lengths[0] / dy),
        correlation_root(columns, lengths[0] / dx),
    ]

    def field(control: Floats) -> Floats:
        return np.asarray(spread * _along_axes(roots, control))

    def gradient(departures: Floats) -> Floats:
        pull = (operator.T @ (departures / error**2)).reshape(mesh.shape)
        return _along_axes([root.T for root in roots], spread * pull)

    increment = field(_solve(lambda x: x + gradient(operator @ field(x).ravel()), gradient(misfit)))
    return increment, operator @ increment.ravel()


def _operator(seen: Observations, mesh: Mesh) -> sparse.csr_array:
    stencil, levels = Stencil.around(mesh.grid, seen.lon, seen.lat), level_weights(seen, mesh)[0]
    row, level = np.nonzero(levels)
    weights = levels[row, level, None] * stencil.weights[row]
    cells = level[:, None] * mesh.grid.size + stencil.cells[row]
    places = row.repeat(cells.shape[1]), cells.ravel()
    return sparse.csr_array((weights.ravel(), places), (len(seen), np.prod(mesh.shape)))


def _along_axes(matrices: list[Floats], values: Floats) -> Floats:
    for matrix in matrices:  # each turn brings the next axis to the front
        values = np.einsum("na,abc->bcn", matrix, values)
    return values


def _solve(product: Callable[[Floats], Floats], wanted: Floats) -> Floats:
    """Use conjugate gradients. SciPy's sum through BLAS, whose order depends on the threads."""
    solution, residual, direction = np.zeros_like(wanted), wanted.copy(), wanted.copy()
    size = first = np.sum(wanted**2)
    for _ in range(_MOST_ITERATIONS):
        if size <= _TOLERANCE**2 * first:
            break
        image = product(direction)
        step = size / np.sum(direction * image)
        solution += step * direction
        residual -= step * image
        before, size = size, np.sum(residual**2)
        direction = residual + size / before * direction
    return solution
