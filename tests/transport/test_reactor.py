"""The chemistry on a mesh."""

from dataclasses import replace

import numpy as np
import pytest

from fluxwatch.core.grid import Grid
from fluxwatch.core.units import DRY_AIR_MOLAR_MASS, PPB
from fluxwatch.transport.chemistry.background import background
from fluxwatch.transport.chemistry.conditions import conditions
from fluxwatch.transport.chemistry.pathways import PATHWAYS, SIGNS
from fluxwatch.transport.chemistry.rates import times
from fluxwatch.transport.chemistry.reactions import CARRIED, DEPOSITION, EMITTED, reactions
from fluxwatch.transport.chemistry.reactor import Reactor
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Transport
from fluxwatch.transport.variations import Variations
from tests.made_up import steady_weather, tracer

MESH = Mesh(Grid.from_box(-2, 28, 2, 32, 0.5), layers=6)  # where the weather begins at noon
LON, LAT = MESH.grid.centres
CITY = np.exp(-4 * ((LON + 1) ** 2 + (LAT - 30) ** 2))
CLEAN = background(MESH.pressure(MESH.sigma, 1000e2 + 0 * LON), 40, 100)
MOLES = {"NO": 2e-8, "CO": 2e-7, "FVOC": 1e-8, "SVOC": 2e-8, "ISOP": 5e-9}  # m-2 s-1


def run(strength, u=3.0, hours=6, air=CLEAN, land=1.0, transport=None, **more):
    """Run lanes whose sources are ``strength[lane]`` times the city's."""
    moles = np.array([MOLES.get(name, 0) for name in EMITTED])
    flux = np.einsum("yx,s,l->yxsl", CITY, moles, strength)[None]
    amounts = np.stack([air[name] / PPB for name in CARRIED], -1)[..., None] + 0 * np.array(
        strength
    )
    amounts, weather = amounts.astype("f4"), steady_weather(MESH, hours, u=u)
    ones = np.ones((2, len(strength)))
    reactor = Reactor(transport or Transport(MESH), weather, land + 0 * LON, 0.5, ones, **more)
    inflows = {name: Inflow.uniform(MESH.shape, air[name][:, :1, :1]) for name in CARRIED}
    reactor.run(amounts, inflows, lambda hour: flux, MESH.release_profile(0, 0)[None], {})
    return dict(zip(CARRIED, np.moveaxis(amounts, -2, 0), strict=True)), reactor


def test_the_pathways_add_up_to_what_the_run_did():
    reactor = run([0.0, 1.0, 4.0], hours=12, watched=2)[1]
    for terms in reactor.pathways:
        gap = np.einsum("p,p...->...", SIGNS, terms[:-1]) - terms[-1]
        assert (np.abs(gap) < 0.01 * terms[:-1].sum(axis=0)).all()
    day, afternoon = (
        dict(zip(PATHWAYS, one.mean(axis=(1, 2, 3)), strict=False)) for one in reactor.pathways
    )
    assert min(day.values()) > 0
    assert day["ho2_no"] > day["no2_oh"] > day["o3_voc"]
    assert afternoon["o1d_h2o"] == pytest.approx(day["o1d_h2o"], rel=0.02)
    assert afternoon["deposition"] < 0.9 * day["deposition"]
    assert not reactor.failures.any()


def test_ozone_is_made_downwind_and_eaten_in_a_foul_city_at_night():
    ozone = run([0.0, 1.0, 10.0], hours=12, watched=3)[1].ozone
    assert ozone[4, 4, 3, 1] > ozone[4, 4, 3, 0] + 3
    assert ozone[11, 4, 2, 2] < 0.2 * ozone[11, 4, 2, 0]


def test_species_side_by_side_move_as_each_would_alone():
    """With no reaction, CO is an inert gas, whose lanes have their own winds in both runs."""
    still = {key: times(rate, 0.0) for key, rate in (reactions() | DEPOSITION).items()}
    transport, empty = (
        Transport(MESH, Variations(7, 0.3, 0.3, 150e3, 12, 0)),
        dict.fromkeys(CARRIED, 0 * CLEAN["CO"]),
    )
    mixed = run(np.ones(7), air=empty, transport=transport, table=still)[0]["CO"]
    gas = tracer(MESH, 7)
    gas = replace(
        gas, emissions=gas.emissions + MOLES["CO"] * gas.species.molar_mass * CITY[..., None]
    )
    transport.run(alone := np.zeros((*MESH.shape, 7), "f4"), gas, steady_weather(MESH, 6, u=3.0))
    np.testing.assert_allclose(mixed, alone / PPB, rtol=2e-3, atol=1e-3)
    assert np.ptp(mixed[0, 4, 3]) > 0.05 * mixed[0, 4, 3].mean()


def test_the_emitted_moles_arrive():
    added = np.diff(run([0.0, 1.0], u=0.0, hours=1)[0]["CO"], axis=-1)[..., 0] * PPB
    air = steady_weather(MESH, 0)[0].column_mass / DRY_AIR_MOLAR_MASS
    column = np.einsum("k,kyx->yx", MESH.shares, added) * air
    assert column[4, 2] == pytest.approx(MOLES["CO"] * CITY[4, 2] * 3600, rel=0.03)


def test_clouds_dim_the_light_beneath_them_and_the_sea_takes_up_little_ozone():
    table, weather = reactions() | DEPOSITION, steady_weather(MESH, 1)

    def rate(equation, clearness, land):
        airs = [replace(air, clearness=clearness + 0 * LON) for air in weather]
        return table[equation](conditions(*airs, MESH, land + 0 * LON, 0.5))[:, 0, 0]

    dimmed = rate("NO2 -> NO + O3", 0.25, 1) / rate("NO2 -> NO + O3", 0.75, 1)
    assert dimmed[[0, -1]] == pytest.approx([1 / 3, 1])
    depths = 8400 * np.diff(MESH.scale_heights(MESH.sigma_edges))
    for land, speed in (1, 0.006), (0, 0.0004):
        assert rate("O3 ->", 0.75, land) @ depths == pytest.approx(speed)
    assert rate("O3 ->", 0.75, 1)[[0, -1]] == pytest.approx([0.006 / 300, 0])
