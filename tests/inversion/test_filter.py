import numpy as np
import pytest

from fluxwatch.core.grid import cartesian
from fluxwatch.core.units import EARTH_RADIUS
from fluxwatch.inversion.filter import Localisation, Places, assimilate, outliers, update


def taper(z):
    near = np.polyval([-1 / 4, 1 / 2, 5 / 8, -5 / 3, 0, 1], z)
    far = np.polyval([1 / 12, -1 / 2, 5 / 8, 5 / 3, -5, 4], z) - 2 / (3 * np.maximum(z, 1))
    return np.select([np.isnan(z), z <= 1, z < 2], [1, near, far])


@pytest.mark.parametrize(
    ("rows", "members", "half_width"), [(1, 7, 150e3), (3, 20, 300e3), (5, 33, 2000e3)]
)
def test_two_passes_equal_the_textbook_loop(rows, members, half_width):
    rng = np.random.default_rng(0)
    points = cartesian(rng.uniform(175, 185, 150), rng.uniform(55, 65, 150))
    heights, state = 500.0 * np.arange(rows)[:, None], rng.normal(size=(rows, 150, members))
    observed, value = rng.integers(150, size=60), rng.normal(size=60)
    inlets, forecast = rng.choice([np.nan, 10, 900], 60), state[0, observed] + state[-1, observed]

    joint = np.concatenate([state.reshape(-1, members), forecast])
    at = np.concatenate([np.tile(points, (rows, 1)), points[observed]])
    above = np.concatenate([np.repeat(heights, 150), inlets])
    for k in range(-60, 0):
        h = joint[k] - joint[k].mean()
        variance = h.var(ddof=1)
        change = (
            variance / (variance + 1) * (value[k] - joint[k].mean())
            + ((variance + 1) ** -0.5 - 1) * h
        )
        arc = 2 * EARTH_RADIUS * np.arcsin(np.linalg.norm(at - at[k], axis=1) / (2 * EARTH_RADIUS))
        weight = taper(arc / half_width) * taper(np.abs(above - above[k]) / 700)
        joint += np.outer(weight * (joint @ h) / (h @ h), change)

    increments = assimilate(
        forecast,
        value,
        np.ones(60),
        Places(points[observed], inlets),
        Localisation(half_width, 700),
    )
    single = state.astype(np.float32)
    for values, tolerance in (state, 1e-10), (single, 2e-5):
        update(values, Places(points, heights), increments)
        np.testing.assert_allclose(values.reshape(-1, members), joint[:-60], rtol=0, atol=tolerance)


def analyse(state, value, error, relaxation=0.0):
    here = Places(cartesian(np.zeros(1), np.zeros(1)))
    increments = assimilate(state[0], np.array([value]), np.array([error]), here, Localisation(1e5))
    update(state, here, increments, relaxation)
    return state.ravel()


@pytest.mark.parametrize(("relaxation", "spread"), [(0, 0.6), (0.5, 0.8), (1, 1)])
def test_relaxation_gives_back_spread_and_leaves_the_mean(relaxation, spread):
    result = analyse(np.array([[[-1.0, 0, 1]]]), 1.0, 0.75, relaxation)
    assert (result.mean(), result.std(ddof=1)) == pytest.approx((0.64, spread))


def test_an_ensemble_without_spread_is_left_alone():
    assert analyse(np.full((1, 1, 5), 0.1), 9.0, 1.0, 0.5).tolist() == pytest.approx([0.1] * 5)


def test_distant_observations_do_not_each_correct_a_shared_bias_in_full():
    bias, far_apart = (
        np.array([[-10.0, 0, 10]]),
        Places(cartesian(np.arange(0.0, 100, 10), np.zeros(10))),
    )
    offsets = np.ones((10, 1)), bias
    assimilate(
        np.zeros((10, 3)),
        np.full(10, 8.0),
        np.full(10, 10.0),
        far_apart,
        Localisation(1e5),
        offsets,
    )
    assert (bias.mean(), bias.var(ddof=1)) == pytest.approx((8 * 10 / 11, 100 / 11))


def test_the_gate_counts_the_ensembles_spread_too():
    forecast = np.array([[-4.0, 0, 4]] * 2)
    assert outliers(forecast, np.array([14.9, 15.1]), np.full(2, 3.0), 3).tolist() == [False, True]


def test_a_term_that_the_rest_of_the_forecast_opposes_does_not_run_away():
    rng = np.random.default_rng(0)
    term, points = 3 * rng.normal(size=(1, 28)), rng.uniform(0, 1e6, (900, 3)) * (1, 1, 0)
    forecast = rng.normal(size=(900, 28)) - 2 * term
    before, taper = term.std(), Localisation(5e4, radius=np.inf)
    value, error = rng.normal(5, 1, 900), np.ones(900)
    made = assimilate(forecast, value, error, Places(points), taper, (np.ones((900, 1)), term))
    assert term.std() <= before
    assert np.abs(made.effect[:, 0]).max() < 3
