"""Mistakes that get an inversion dismissed, each on a small twin in a steady westerly."""

from dataclasses import replace

import numpy as np
import pytest

from fluxwatch.config import Settings
from fluxwatch.core.grid import Grid
from fluxwatch.core.sources import UNLISTED, Sources, factors_from_logs
from fluxwatch.core.units import PPB, YEAR
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.drivers import Drivers
from fluxwatch.inversion.ensemble import Prior
from fluxwatch.inversion.forecast import BuiltInForecast
from fluxwatch.inversion.window import run_window
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Transport
from fluxwatch.transport.sampling import Sampler
from tests.made_up import NOON, columns, steady_weather, tracer

BOX = 0, -3, 8, 3
MESH = Mesh(Grid.from_box(*BOX, 0.5), layers=5)
LON, LAT = MESH.grid.centres
INVENTORY = 3e-9 * np.exp(-((LON - 3) ** 2 + (LAT - 1.25) ** 2) / 1.0) * (LAT > 0)


def twin(
    truths, *, inflow_error=0.0, albedo=0.2, albedo_bias=0.0, observed=None, ensemble=(), **gas
):
    """Observe every column daily under each of ``truths``; return the states, and their fluxes."""
    table = {"start": "2024-06-01", "domain": {"bbox": BOX}, "filter": dict(ensemble)}
    settings = Settings.model_validate(table | {"species": {"ch4": {"inventory": [], **gas}}})
    scaled = np.stack([INVENTORY, 0 * LON + settings.species.ch4.floor * INVENTORY.mean()])
    sources = Sources(("a", UNLISTED), ("a", UNLISTED), scaled, 0 * scaled, 1 + 0 * LON)
    prior, rng = Prior(settings, MESH, "ch4", sources.groups), np.random.default_rng(0)
    state, states = prior.draw(NOON, {"ch4": np.zeros(MESH.shape)}), []
    air = np.full((*MESH.shape, 1), inflow_error, np.float32)
    for day, truth in enumerate(truths):
        window = Window(NOON + 24 * day * HOUR, NOON + 24 * (day + 1) * HOUR)
        hours = steady_weather(MESH, 24, u=4.0)[::6]
        weather = [replace(one, time=one.time + 24 * day * HOUR) for one in hours]
        seen = columns(LON.ravel(), LAT.ravel(), start=window.end - HOUR, error=4.0)
        sampler = Sampler(seen, MESH, window, 1900 * PPB, lanes=1)
        true_gas = tracer(
            MESH, 1, truth[..., None], inflow=inflow_error, loss_rate=1 / (9.1 * YEAR)
        )
        Transport(MESH).run(air, true_gas, weather, sampler)
        ground = (albedo + 0 * LON).ravel()
        error = rng.normal(0, 2 * PPB, ground.size) + albedo_bias * (ground - 0.2)
        covariates = np.column_stack([1 + 0 * ground, ground, seen.lat])
        seen = replace(seen, value=sampler.equivalents[:, 0] + error, covariates=covariates)

        state = prior.next_day(state, window.start) if day else state
        forecast = BuiltInForecast(
            settings, MESH, weather, {"ch4": Drivers(sources, Inflow.uniform(MESH.shape))}
        )
        is_observed = observed is None or day in observed
        by_gas = {"ch4": seen} if is_observed else {}
        state = run_window({"ch4": state}, window, by_gas, forecast, {"ch4": prior})[0]["ch4"]
        states.append(state)
    return states, lambda state, age=0: sources.flux(
        factors_from_logs(state.log_factors[age])
    ).mean(-1)


def ratio(flux):
    return flux.sum() / INVENTORY.sum()


def test_with_a_true_inventory_there_is_no_trend():
    states, flux = twin([INVENTORY] * 100)
    early, late = (
        np.mean([ratio(flux(state)) for state in part]) for part in (states[10:40], states[70:])
    )
    assert late == pytest.approx(early, abs=0.02)
    # The level is about 5 % high: this truth lacks the wind error by which the members blur plumes.
    assert late == pytest.approx(1, abs=0.1)


def test_an_inflow_error_does_not_become_a_source():
    (clean, flux), (wrong, _) = (twin([INVENTORY] * 8, inflow_error=e) for e in (0.0, 10 * PPB))
    assert ratio(flux(wrong[-1])) == pytest.approx(ratio(flux(clean[-1])), abs=0.005)
    assert wrong[-1].terms[0].mean() == pytest.approx(10 * PPB, abs=2 * PPB)


def test_an_albedo_pattern_does_not_become_a_source():
    bright = 0.2 + 0.25 * np.exp(-((LON - 3.5) ** 2 + (LAT - 1.25) ** 2) / 0.5) * (LON * 2 % 2 < 1)
    states, flux = twin([INVENTORY] * 10, albedo=bright, albedo_bias=40 * PPB)
    assert ratio(flux(states[-1])) == pytest.approx(1, abs=0.08)
    assert states[-1].terms[2].mean() == pytest.approx(40 * PPB, abs=8 * PPB)


def test_a_step_in_the_emissions_is_followed_and_not_dated_too_early():
    states, flux = twin([INVENTORY] * 12 + [1.6 * INVENTORY] * 12)
    assert ratio(flux(states[-1])) == pytest.approx(1.6, abs=0.15)
    before, after = (ratio(flux(states[day + 5], age=5)) for day in (8, 14))
    assert before < 1.2
    assert after > 1.4


def test_a_source_where_the_inventory_is_empty_is_found():
    spot = (np.abs(LON - 3) < 1) & (np.abs(LAT + 2) < 0.5)
    planted = 0.3 * INVENTORY.sum() * spot / spot.sum()
    states, flux = twin([INVENTORY + planted] * 30)
    assert flux(states[-1])[LAT < -0.5].sum() == pytest.approx(planted.sum(), rel=0.4)


def test_in_a_long_gap_the_spread_returns_to_the_priors_and_no_further():
    states, _ = twin([INVENTORY] * 34, observed=range(5), reversion_days=8)
    at_source = 0.5 * INVENTORY.max() < INVENTORY
    spreads = [state.log_factors[0, 0].std(axis=-1, ddof=1)[at_source].mean() for state in states]
    assert spreads[4] < 0.75 * np.hypot(0.5, 0.35)
    assert spreads[-1] == pytest.approx(np.hypot(0.5, 0.35), rel=0.15)


@pytest.mark.parametrize("stage", ["prior", "posterior"])
def test_inflation_does_not_go_on_where_nothing_is_observed(stage):
    """Observations far from the forecast, and then 29 days of none."""
    inflation = {"inflation": {"stage": stage, "damping": 1.0}}
    states, _ = twin([6 * INVENTORY] * 33, observed=range(4), ensemble=inflation)
    assert states[3].air_inflation[..., 0].max() > 1.2
    last, unobserved = states[-1], twin([INVENTORY] * 33, observed=())[0][-1]
    own, free = (one.log_factors[0].std(axis=-1).mean() for one in (last, unobserved))
    assert own == pytest.approx(free, rel=0.05)
    # The sources are still well above the inventory, and the air's spread in proportion.
    air = last.concentration[0], unobserved.concentration[0]
    own, free = (one.std(axis=-1).max() / one.mean(axis=-1).max() for one in air)
    assert own < 1.1 * free
