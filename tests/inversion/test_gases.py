"""Two gases in one ensemble, in a steady westerly."""

from dataclasses import replace

import numpy as np
import pytest

from fluxwatch.config import Settings
from fluxwatch.core.grid import Grid
from fluxwatch.core.sources import COMPONENTS, RESPIRATION, UNLISTED, UPTAKE, Sources
from fluxwatch.core.units import CO2, DRY_AIR_MOLAR_MASS
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.day import first_ensemble, priors_of
from fluxwatch.inversion.drivers import Drivers
from fluxwatch.inversion.ensemble import air_noise
from fluxwatch.inversion.forecast import BuiltInForecast
from fluxwatch.inversion.tags import TAGS, reconcile
from fluxwatch.inversion.window import run_window
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import Mesh
from tests.made_up import NOON, points, steady_weather

MESH = Mesh(Grid.from_box(0, -3, 8, 3, 0.5), layers=5)
LON, LAT = MESH.grid.centres
CITY = np.exp(-((LON - 3) ** 2 + LAT**2)).astype(np.float32)
WINDOW = Window(NOON, NOON + 6 * HOUR)
EXCHANGES = RESPIRATION, UPTAKE


def settings_of(gases, weather=(), **ensemble):
    table = {"start": "2024-06-01", "domain": {"bbox": [0, -3, 8, 3]}, "weather": dict(weather)}
    return Settings.model_validate(table | {"species": gases, "filter": {"members": 30} | ensemble})


def sources(**fluxes):
    names = (*fluxes, UNLISTED)
    scaled = np.stack([*(flux + 0 * CITY for flux in fluxes.values()), 0 * CITY])
    signed = tuple(name for name in EXCHANGES if name in names)
    return Sources(names, names, scaled, 0 * scaled, 1 + 0 * CITY, signed, signed)


FLUXES = {
    "ch4": sources(coal=3e-9 * CITY, wetlands=1e-10),
    "co2": sources(ene=1e-6 * CITY, respiration=1e-7, uptake=-3e-7),
}


def begin(settings, u=4.0, inflow=0.0):
    around = Inflow.uniform(MESH.shape, inflow)
    drivers = {gas: Drivers(FLUXES[gas], around) for gas in settings.species.gases}
    forecast = BuiltInForecast(settings, MESH, steady_weather(MESH, 6, u=u), drivers)
    fields = dict.fromkeys(drivers, np.full(MESH.shape, inflow))
    return first_ensemble(forecast, WINDOW, fields, repeats=0), forecast


def analysed(settings, **observations):
    ensemble, forecast = begin(settings)
    return run_window(ensemble, WINDOW, observations, forecast, priors_of(forecast))


def towers(value, error):
    return points([3.2, 3.6, 4.0], 0.1, value=value, error=error, start=WINDOW.end - HOUR)


def test_a_gas_is_the_same_alone_and_beside_another_unless_they_are_coupled():
    both, methane, carbon = {"ch4": {}, "co2": {}}, towers(1990, 2), towers(424_000, 200)
    alone = analysed(settings_of({"ch4": {}}), ch4=methane)[0]["ch4"]
    beside, fits = analysed(settings_of(both), ch4=methane, co2=carbon)
    for name, block in alone.blocks().items():
        np.testing.assert_array_equal(beside["ch4"].blocks()[name], block)
    assert fits["co2"].posterior[:, 1].max() < fits["co2"].forecast[:, 1].min()

    for is_coupled in (False, True):
        unseen = analysed(settings_of(both, across_species=is_coupled), ch4=methane)[0]["co2"]
        assert np.array_equal(unseen.log_factors, unseen.free_log_factors) != is_coupled


def test_the_gases_have_their_own_errors():
    ensemble, _ = begin(settings_of({"ch4": {}, "co2": {}}))
    first = [state.log_factors[0, 0].ravel() for state in ensemble.values()]
    assert abs(np.corrcoef(*first)[0, 1]) < 0.15


def test_transported_components_sum_to_the_mean_before_anything_makes_them():
    same_weather = {"wind_error": 0, "mixing_error": 0}
    ensemble, forecast = begin(settings_of({"ch4": {}, "co2": {}}, same_weather), inflow=5e-8)
    forecast(ensemble, WINDOW, {})
    for state in ensemble.values():
        mean, parts = state.concentration.mean(axis=-1), state.tags[..., : len(COMPONENTS)]
        # Only the limiter is not linear.
        assert np.abs(parts.sum(axis=-1) - mean).max() < 0.02 * np.ptp(mean)
        assert np.abs(state.tags[..., -1] - mean).max() < 0.02 * np.ptp(mean)
        assert not parts[..., TAGS.index("fire") :].any()


def test_in_still_air_each_component_holds_its_own_mass():
    ensemble, forecast = begin(settings_of({"co2": {}}), u=0.0)
    forecast(ensemble, WINDOW, {})
    air = forecast.weather[0].column_mass[..., None] * CO2.molar_mass / DRY_AIR_MOLAR_MASS
    held = air * np.einsum("k,kyxt->yxt", MESH.shares, ensemble["co2"].tags) / WINDOW.duration
    np.testing.assert_allclose(held[..., TAGS.index("biosphere")], -2e-7, rtol=1e-4)
    assert held[..., TAGS.index("anthropogenic")].sum() == pytest.approx(1e-6 * CITY.sum(), 1e-3)


def test_a_correction_is_shared_by_variance_and_turns_no_source_into_a_sink():
    tags = np.zeros((1, 1, 2, len(TAGS)), np.float32)
    tags[..., 1], tags[..., 2], tags[..., -1] = 4, -2, 7  # so errors of 2 and 1
    reconcile(tags, np.array([[[[8, 8], [-10, -10]]]], np.float32), background_error=1.0)
    assert tags[0, 0, 0] == pytest.approx([1, 8, -1, 0, 0, 7])
    assert tags[0, 0, 1] == pytest.approx([-6, 0, -4, 0, 0, 7])


def test_the_biospheres_factors_are_signed_and_apart_from_the_total():
    logs = np.zeros((4, *CITY.shape, 2), np.float32)
    logs[2] = -1.5, 0.5
    carbon = FLUXES["co2"]
    factors = carbon.factors(logs)
    assert carbon.flux(factors, [2])[0, 0] == pytest.approx([1.5e-7, -4.5e-7])
    np.testing.assert_allclose(carbon.flux(factors)[..., 0], 1e-6 * CITY, rtol=1e-6)


def test_the_papers_noise_on_the_air_has_its_size_and_lengths():
    settings = settings_of({"co2": {"air_error": 0.05}}, members=400)
    mesh = replace(MESH, layers=16)
    noise = air_noise(settings, "co2", mesh, NOON)
    np.testing.assert_allclose(noise.std(axis=-1, ddof=1), 21e-6, rtol=1e-4)

    def correlation(a, b):
        return np.mean(a * b) / np.mean(a * a)

    assert correlation(noise[:, :, :-4], noise[:, :, 4:]) == pytest.approx(
        np.exp(-0.5 * (222 / 200) ** 2), abs=0.05
    )
    km = (mesh.heights[9] - mesh.heights[6]) / 1e3
    assert correlation(noise[6], noise[9]) == pytest.approx(np.exp(-0.5 * km**2), abs=0.08)
