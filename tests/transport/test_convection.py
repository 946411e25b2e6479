from dataclasses import replace

import numpy as np
import pytest

from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import CH4, PPB
from fluxwatch.synthetic.world import BOX, World
from fluxwatch.transport.air import Air
from fluxwatch.transport.convection import cloud_top, convect
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Transport, tracer_mass
from fluxwatch.transport.variations import Variations
from tests.made_up import NOON, steady_weather, tracer

MESH, LANES = Mesh(Grid.from_box(0, -1, 2, 1, 0.25)), 19
VARIED = Variations(LANES, 0, 0, 150e3, 12, seed=0, convection_error=0.5)


def test_one_step_worked_by_hand():
    q = np.array([6, 0, 0, 0, 9], np.float32).reshape(5, 1, 1, 1)
    air, layers = np.full((5, 1, 1), 10, np.float32), np.array([2, 4]).reshape(2, 1, 1)
    convect(q, air, np.full((1, 1), 2.0), layers, np.ones((1, 1, 1), np.float32))
    # Two kg leave the two lowest layers at their mean of 3, and enter the cloud's upper half.
    assert q.ravel() == pytest.approx([5.4, 0, 0, 0.6, 9])


@pytest.mark.parametrize("updraught", [0.02, 5.0], ids=["shower", "many steps"])
def test_it_keeps_mass_bounds_and_a_uniform_field(updraught):
    strength = updraught * np.random.default_rng(0).random(MESH.grid.shape).round()
    weather, model = steady_weather(MESH, 3, u=5.0, updraught=strength), Transport(MESH, VARIED)
    uniform = np.full((*MESH.shape, LANES), 50 * PPB, np.float32)
    model.run(uniform, tracer(MESH, LANES, inflow=50 * PPB), weather)
    np.testing.assert_allclose(uniform, 50 * PPB, rtol=1e-5)

    plume = np.zeros_like(uniform)
    budget = model.run(plume, tracer(MESH, LANES, flux=1e-9), weather)
    np.testing.assert_allclose(
        tracer_mass(plume, CH4, weather[-1], MESH), budget.emitted + budget.imported, rtol=1e-5
    )
    assert plume.min() >= 0


def test_it_empties_the_boundary_layer_at_each_members_own_rate():
    low, q = MESH.heights < 1000, np.zeros((*MESH.shape, LANES), np.float32)
    q[low] = 100 * PPB
    weather = steady_weather(MESH, 1, updraught=0.01)
    Transport(MESH, VARIED).run(q, tracer(MESH, LANES), weather)
    lifted = (
        np.einsum("k,kyxl->yxl", MESH.shares * (MESH.heights > 4000), q)
        * weather[0].column_mass[..., None]
    )
    assert lifted.mean() == pytest.approx(0.01 * 3600 * 100 * PPB, rel=0.2, abs=0)
    assert np.log(lifted).std(axis=-1).mean() == pytest.approx(0.5, rel=0.2)
    assert not q[MESH.heights > 1.2 * 8400].any()


def test_a_moist_tropical_column_has_deep_cloud_and_a_dry_one_the_shallowest():
    # Jordan's (1958) mean sounding of the West Indies, rounded.
    hpa = np.array([1000, 925, 850, 700, 600, 500, 400, 300, 250, 200, 150, 100.0])
    celsius = np.array([26, 21.4, 17.3, 8.6, 1.4, -6.9, -17.7, -33.2, -43.3, -55.2, -67.6, -73.5])
    pressure, temperature = (
        np.tile(one[:, None, None], 2) for one in (100 * hpa, celsius + 273.15)
    )
    tops = cloud_top(pressure, temperature, np.array([[[0.0176, 0.006]]]))
    assert 150e2 <= tops[0, 0] <= 200e2
    assert tops[0, 1] == 650e2


def test_rain_becomes_an_updraught_and_its_absence_is_known():
    mesh = Mesh(Grid.from_box(*BOX, 2))
    weather = World(0).weather(mesh.grid, NOON, true=False)
    assert not Air.from_weather(weather, mesh).knows_convection
    rain = Field(mesh.grid, np.full(mesh.grid.shape, 1 / 3600))
    air = Air.from_weather(replace(weather, convective_rain=rain, humidity=None), mesh)
    np.testing.assert_allclose(air.updraught, 1 / 3600 / 0.5 / 0.012, rtol=1e-5)
