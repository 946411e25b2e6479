import json

import numpy as np
import pytest

from fluxwatch.config import InflationSettings
from fluxwatch.core.grid import cartesian
from fluxwatch.core.units import EARTH_RADIUS
from fluxwatch.inversion.filter import Localisation, Places, assimilate, outliers, update
from fluxwatch.inversion.inflation import Evidence, damp, first_factors, inflate, lesson

CASES = (
    *("a_plain", "d1_outlier", "e1_sphere", "d2_outlier_with_inflation", "e2_sphere_invgamma"),
    *("b1_gauss_inflation_fixed_sd", "b2_gauss_inflation_free_sd"),
    *("c1_invgamma_inflation_fixed_sd", "c2_invgamma_inflation_free_sd"),
)


def on_ring(shares):
    return cartesian(360 * np.array(shares), 0 * np.array(shares))


@pytest.mark.real
@pytest.mark.parametrize("name", CASES)
def test_it_equals_dart(samples, name, record_property):
    case = json.loads((samples / f"reference/eakf_{name}.json").read_text())
    is_ring, theirs, differences = case["geometry"] == "ring", case["inflation"], []
    places = on_ring if is_ring else lambda at: cartesian(*np.transpose(at))
    localisation = Localisation(case["cutoff"] * EARTH_RADIUS * (2 * np.pi if is_ring else 1))
    settings = theirs and InflationSettings(
        kind={2: "gaussian", 5: "inverse-gamma"}[theirs["flavor"]],
        damping=theirs["damping"],
        bounds=(theirs["lower_bound"], theirs["upper_bound"]),
        least_spread=theirs["sd_lower_bound"],
        spread_growth=theirs["sd_max_change"],
    )
    for step in case["steps"]:
        state, taught = np.array(step["prior_ensemble"]).T.copy(), None
        if settings:
            factors = np.column_stack([step["inflation_mean_in"], step["inflation_sd_in"]])
            inflate(state, applied := damp(factors, settings))
        forecast = state[step["obs_state_index"]]
        value, error = np.array(step["obs_value"]), np.sqrt(step["obs_error_variance"])
        used = ~outliers(forecast, value, error, case["outlier_threshold"] or np.inf)
        kept, seen = (forecast[used], value[used], error[used]), places(step["obs_location"])[used]
        if settings:
            taught = lesson(factors[None], applied[None], Evidence.before(*kept), settings)
        increments = assimilate(*kept, Places(seen), localisation)
        update(state[None], Places(places(case["state_location"])), increments, lesson=taught)
        assert (~used).tolist() == step["obs_rejected"]
        differences.append(np.abs(state.T - step["posterior_ensemble"]).max())
        if settings:
            wanted = np.column_stack([step["inflation_mean_out"], step["inflation_sd_out"]])
            differences.append(np.abs(factors - wanted).max())
    record_property("difference", float(max(differences)))
    assert np.max(differences) < 1e-9


def lorenz_96(x):
    def rate(x):
        return (np.roll(x, -1, 0) - np.roll(x, 2, 0)) * np.roll(x, 1, 0) - x + 8

    a = rate(x)
    b = rate(x + 0.025 * a)
    c = rate(x + 0.025 * b)
    return x + 0.05 / 6 * (a + 2 * b + 2 * c + rate(x + 0.05 * c))


@pytest.mark.parametrize("kind", ["fixed", "gaussian", "inverse-gamma"])
def test_twenty_members_track_lorenz_96(kind, record_property):
    """The set-up of Sakov and Oke (2008), in which a tuned, fixed inflation scores 0.19."""
    rng, ring, errors = np.random.default_rng(0), Places(on_ring(np.arange(40) / 40)), []
    taper, error = Localisation(10.92 / 40 * 2 * np.pi * EARTH_RADIUS), np.ones(40)
    both = np.eye(40)[:, :1] + rng.normal(0, 0.001**0.5, (40, 21))
    truth, state = both[:, 0], both[:, 1:]
    settings = None if kind == "fixed" else InflationSettings(kind=kind)
    factors = settings and first_factors((1, 40), settings, np.float64)
    for _ in range(2001):
        truth, state, taught = lorenz_96(truth), lorenz_96(state), None
        value = truth + rng.standard_normal(40)
        if settings:
            inflate(state, applied := damp(factors, settings))
            taught = lesson(factors, applied, Evidence.before(state, value, error), settings)
        update(state[None], ring, assimilate(state, value, error, ring, taper), lesson=taught)
        if not settings:
            inflate(state, np.full(40, 1.02**2))
        errors.append(np.sqrt(np.mean((state.mean(axis=1) - truth) ** 2)))
    record_property("score", score := float(np.mean(errors[400:])))
    assert score == pytest.approx(0.19, rel=0.1)


def test_posterior_evidence_is_that_of_the_forecast_without_the_observation():
    forecast, value, error = np.array([[-2.0, 0, 2]]), np.array([3.0]), np.array([1.5])
    here, posterior = Places(on_ring([0.0])), forecast.copy()
    update(posterior[None], here, assimilate(forecast, value, error, here, Localisation(1e5)))
    inflate(posterior, factor := np.array([1.44]))
    evidence = Evidence.after(posterior, value, error, factor)
    assert (evidence.innovation[0], evidence.variance[0]) == pytest.approx((3, 4 * 1.44))
