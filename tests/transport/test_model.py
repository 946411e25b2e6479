from dataclasses import replace

import numpy as np
import pytest

from fluxwatch.adapters.weather import WeatherArchive
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.units import CH4, DRY_AIR_MOLAR_MASS, PPB, YEAR
from fluxwatch.core.windows import HOUR
from fluxwatch.synthetic.world import BOX, World
from fluxwatch.transport.air import Air
from fluxwatch.transport.mass_flux import MassFlux
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Transport, tracer_mass
from fluxwatch.transport.variations import Variations
from tests.made_up import NOON, steady_weather, tracer

LANES = 19  # one whole vector and part of another
SMALL = Mesh(Grid.from_box(0, -1, 2, 1, 0.25))


def read_weather(folder, mesh):
    with WeatherArchive(sorted(folder.glob("*.nc")), mesh.grid) as archive:
        return [Air.from_weather(archive.read(time), mesh) for time in archive.times]


def wrf_mesh(centre, cells):
    cone = lambert_projection((-15, -40), 133.302, centre[1])
    return Mesh(Grid.from_centre(cone, centre, (cells, cells), 10e3))


@pytest.fixture(
    scope="module",
    params=[
        "made up",
        *(pytest.param(name, marks=pytest.mark.real) for name in ("era5", "wrf", "bowen")),
    ],
)
def case(request):
    if request.param == "made up":
        mesh = Mesh(Grid.from_box(*BOX, 0.5))
        told = (World(0).weather(mesh.grid, NOON + hour * HOUR, true=True) for hour in range(13))
        return mesh, [Air.from_weather(weather, mesh) for weather in told]
    folder, mesh, instants = {
        "era5": (
            "gridded/era5/old_europe_24h",
            Mesh(Grid.from_box(-0.125, 44.875, 10.125, 55.125, 0.25)),
            24,
        ),
        "wrf": ("gridded/wrf/australia_25h", wrf_mesh((148.6399, -23.268), 14), 25),
        "bowen": ("cases/bowen_ch4/wrf", wrf_mesh((148.646, -22.83799), 9), 25),
    }[request.param]
    weather = read_weather(request.getfixturevalue("samples") / folder, mesh)
    assert len(weather) == instants
    return mesh, weather


@pytest.fixture(
    params=[None, Variations(LANES, 0.3, 0.3, 150e3, 12, seed=0)], ids=["shared", "perturbed"]
)
def variations(request):
    return request.param


def test_fluxes_bring_every_cell_to_its_next_mass(case):
    mesh, (before, after, *_) = case
    flux = MassFlux.between(before, after, mesh)
    outflow = np.diff(flux.x, axis=2) + np.diff(flux.y, axis=1) + np.diff(flux.z, axis=0)
    expected = mesh.shares[:, None, None] * after.column_mass * mesh.grid.area
    np.testing.assert_allclose(flux.mass - flux.duration * outflow, expected, rtol=1e-5)
    assert not flux.z[[0, -1]].any()


def test_a_uniform_field_stays_uniform(case, variations):
    mesh, weather = case
    q = np.full((*mesh.shape, LANES), 1900 * PPB, np.float32)
    Transport(mesh, variations).run(q, tracer(mesh, LANES, inflow=1900 * PPB), weather)
    np.testing.assert_allclose(q, 1900 * PPB, rtol=1e-6)


def test_the_mass_budget_closes(case, variations, record_property):
    mesh, weather = case
    rng = np.random.default_rng(0)
    q = (20 * PPB * rng.random((*mesh.shape, LANES))).astype(np.float32)
    gas = tracer(
        mesh,
        LANES,
        1e-9 * rng.random((*mesh.grid.shape, LANES)),
        (0, 300),
        5 * PPB,
        loss_rate=1 / YEAR,
    )
    before = tracer_mass(q, CH4, weather[0], mesh)
    budget = Transport(mesh, variations).run(q, gas, weather)
    gained = tracer_mass(q, CH4, weather[-1], mesh) - before
    residual = np.abs((gained - budget.imported + budget.lost) / budget.emitted - 1).max()
    record_property("residual", float(residual))
    assert residual < 1e-5


def test_advection_and_mixing_make_no_new_extremes(case, variations):
    mesh, weather = case
    q = (np.random.default_rng(0).random((*mesh.shape, LANES)) > 0.7).astype(np.float32)
    seen = []
    Transport(mesh, variations).run(
        q, tracer(mesh, LANES), weather, lambda q, _: seen.extend([q.min(), q.max()])
    )
    assert min(seen) > -1e-6
    assert max(seen) < 1 + 1e-6


def test_the_linear_mode_superposes(case):
    mesh, weather = case
    flux = np.zeros((*mesh.grid.shape, 3))
    flux[3, 3], flux[4, 5] = [1e-8, 0, 1e-8], [0, 1e-8, -2e-8]
    q = np.zeros((*mesh.shape, 3), np.float32)
    Transport(mesh, monotone=False).run(q, tracer(mesh, 3, flux), weather[:7])
    np.testing.assert_allclose(q[..., 2], q[..., 0] - 2 * q[..., 1], atol=1e-5 * q.max())


@pytest.mark.parametrize(("monotone", "least_order"), [(True, 2.0), (False, 2.7)])
def test_a_smooth_hill_converges_at_second_order_or_better(monotone, least_order):
    def error(step):
        mesh = Mesh(Grid.from_box(-3, -3, 3, 3, step), layers=4)
        lon, lat = mesh.grid.centres
        travelled = 3 * 3600 * 10 / 111_195
        start, end = (
            np.exp(-((lon - d) ** 2 + (lat + d) ** 2) / 0.5) for d in (-0.5, travelled - 0.5)
        )
        q = np.broadcast_to(start[..., None], (*mesh.shape, 1)).astype(np.float32, order="C")
        Transport(mesh, monotone=monotone).run(q, tracer(mesh, 1), steady_weather(mesh, 3, 10, -10))
        return np.abs(q[0, ..., 0] - end).mean()

    assert np.log2(error(0.2) / error(0.1)) > least_order


def test_members_winds_differ_by_the_stated_share():
    mesh = Mesh(Grid.from_box(0, -5, 10, 5, 0.25))
    air = steady_weather(mesh, 0, u=10.0)[0]
    own = Variations(200, 0.2, 0.3, 300e3, 24, seed=0).at(NOON, air, mesh)
    across_x = own.gain[0] * np.diff(own.stream, axis=0) / mesh.grid.face_lengths[0][..., None]
    assert (across_x / (mesh.shares[0] * air.column_mass[0, 0])).std() == pytest.approx(
        2 / 2**0.5, rel=0.1
    )
    assert np.log(own.depth_factor).std() == pytest.approx(0.3, rel=0.05)


def column_after(hours, depth, heights=(0, 0)):
    q = np.zeros((*SMALL.shape, 1), np.float32)
    Transport(SMALL).run(
        q, tracer(SMALL, 1, 1e-9, heights), steady_weather(SMALL, hours, depth=depth)
    )
    return q[:, 4, 4, 0]


def test_a_surface_source_fills_the_boundary_layer_and_no_more():
    profile, low = column_after(6, depth=1200), SMALL.heights < 800
    emitted = 1e-9 * 6 * 3600 / CH4.molar_mass * DRY_AIR_MOLAR_MASS
    assert (profile * SMALL.shares).sum() * 900e2 / 9.80665 == pytest.approx(emitted, rel=1e-5)
    assert profile[low].min() > 0.7 * profile[0]
    assert not profile[SMALL.heights > 1600].any()


def test_a_stack_above_a_still_night_does_not_reach_the_ground():
    profile = column_after(3, depth=50, heights=(300, 400))
    assert 250 < SMALL.heights[profile.argmax()] < 450
    assert profile[0] < 1e-3 * profile.max()


def test_loss_acts_on_the_whole_mole_fraction():
    q = np.zeros((*SMALL.shape, 1), np.float32)
    Transport(SMALL).run(q, tracer(SMALL, 1, loss_rate=1 / (9.1 * YEAR)), steady_weather(SMALL, 24))
    np.testing.assert_allclose(q, 1900 * PPB * np.expm1(-1 / (9.1 * 365)), rtol=1e-4)


def test_air_enters_only_through_the_upwind_edge():
    q, gas = np.zeros((*SMALL.shape, 4), np.float32), tracer(SMALL, 4)
    offsets = np.repeat(np.eye(4), 8, axis=0)  # lane 0 marks the west, then east, south and north
    gas = type(gas)(CH4, 0.0, replace(gas.inflow, offsets=offsets), gas.emissions, gas.release)
    Transport(SMALL).run(q, gas, steady_weather(SMALL, 24, u=-10.0))
    np.testing.assert_allclose(q, np.broadcast_to([0, 1, 0, 0], q.shape), atol=1e-3)


def test_arrays_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="float32"):
        Transport(SMALL).run(np.zeros((*SMALL.shape, 1)), tracer(SMALL, 1), [])
    with pytest.raises(ValueError, match="emissions"):
        Transport(SMALL).run(np.zeros((*SMALL.shape, 2), np.float32), tracer(SMALL, 1), [])
