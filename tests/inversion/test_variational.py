import numpy as np
import pytest

from fluxwatch.core.grid import Grid
from fluxwatch.core.noise import correlation_root, vertical_root
from fluxwatch.core.observations import Observations
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.variational import correct_air
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.sampling import Sampler
from tests.made_up import NOON, columns, points

MESH, LENGTHS = Mesh(Grid.from_box(0, -2, 5, 2, 0.5), layers=5), (90e3, 700.0)


def test_it_equals_the_exact_solution():
    rng, size = np.random.default_rng(0), np.prod(MESH.shape)
    lon, lat = rng.uniform((0, -2), (5, 2), (30, 2)).T
    towers = points(lon[:20], lat[:20], height=rng.uniform(5, 900, 20))
    seen = Observations.join([towers, columns(lon[20:], lat[20:])])
    spread, misfit, error = (
        rng.uniform(1, 3, MESH.shape),
        rng.normal(size=30),
        rng.uniform(0.2, 1, 30),
    )
    error[3] = np.inf

    # The operator is what the model's own sampling makes of each cell alone.
    sampler = Sampler(seen, MESH, Window(NOON - HOUR / 12, NOON + HOUR / 12), 0.0, size)
    for seconds in (0.0, 600.0):
        sampler(np.eye(size, dtype=np.float32).reshape(*MESH.shape, size), seconds)
    operator, (dy, dx) = sampler.departures, MESH.grid.spacing
    across = map(correlation_root, MESH.grid.shape, (LENGTHS[0] / dy, LENGTHS[0] / dx), strict=True)
    root = spread.reshape(-1, 1) * np.kron(
        vertical_root(MESH.heights, LENGTHS[1]), np.kron(*across)
    )
    covariance, used = root @ root.T, np.isfinite(error)
    total = operator[used] @ covariance @ operator[used].T + np.diag(error[used] ** 2)
    exact = covariance @ operator[used].T @ np.linalg.solve(total, misfit[used])

    increment, effect = correct_air(MESH, spread, LENGTHS, seen, misfit, error)
    np.testing.assert_allclose(increment.ravel(), exact, atol=1e-6)
    np.testing.assert_allclose(effect, operator @ exact, atol=1e-6)


def test_one_observation_spreads_by_the_stated_correlation():
    seen, one = points(2.25, 0.25, height=0.0), np.ones(1)
    increment = correct_air(MESH, np.full(MESH.shape, 2.0), LENGTHS, seen, 5 * one, one)[0]
    assert increment[0, 4, 4] == pytest.approx(5 * 4 / (4 + 1), rel=1e-5)
    falling = np.exp(-((2 * MESH.grid.spacing[0] / LENGTHS[0]) ** 2) / 2)
    assert increment[0, 6, 4] == pytest.approx(4 * falling, rel=0.01)
