"""Fifty members against the exact Kalman solution, with linear and perfect transport."""

import numpy as np

from fluxwatch.config import FilterSettings
from fluxwatch.core.grid import Grid, cartesian
from fluxwatch.core.noise import smooth_noise
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.inversion.filter import Localisation, Places, assimilate, update
from fluxwatch.synthetic.world import BOX, World
from fluxwatch.transport.air import Air
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.model import Transport
from fluxwatch.transport.sampling import Sampler
from tests.made_up import NOON, columns, tracer

MESH = Mesh(Grid.from_box(*BOX, 0.5), layers=6)
DAYS, MEMBERS, TRUTHS = 20, 50, 5
FLUX, FLUX_ERROR, LENGTH, NOISE = 8e-10, 0.5, 150e3, 4 * PPB


def test_fifty_members_remove_nine_tenths_of_what_the_exact_solution_removes(record_property):
    grid, rng, defaults = MESH.grid, np.random.default_rng(0), FilterSettings()
    lon, lat = (axis.ravel() for axis in grid.centres)
    days = []
    for day in range(DAYS):
        window = Window(NOON + 24 * day * HOUR, NOON + 24 * (day + 1) * HOUR)
        told = (
            World(0).weather(grid, window.start + hour * HOUR, true=False)
            for hour in range(0, 25, 3)
        )
        clear = rng.random(grid.size) < 0.4
        seen = columns(lon[clear], lat[clear], start=window.start + 21 * HOUR)
        days.append((window, [Air.from_weather(weather, MESH) for weather in told], seen))

    def forecast(q, factors, window, weather, seen):
        lanes = q.shape[-1]
        sampler = Sampler(seen, MESH, window, 0.0, lanes)
        Transport(MESH, monotone=False).run(
            q, tracer(MESH, lanes, FLUX * factors), weather, sampler
        )
        return sampler.equivalents - 190 * PPB  # less the prior above the model's top

    q, each_cell = (
        np.zeros((*MESH.shape, grid.size), np.float32),
        np.eye(grid.size).reshape(*grid.shape, -1),
    )
    rows = [forecast(q, each_cell, *day) for day in days]
    lengths = tuple(LENGTH / step for step in grid.spacing)
    y, x = np.indices(grid.shape).reshape(2, -1, 1) / np.reshape(lengths, (2, 1, 1))
    prior = FLUX_ERROR**2 * np.exp(-((y - y.T) ** 2 + (x - x.T) ** 2) / 2)
    jacobian = np.concatenate(rows) / NOISE
    gain = np.linalg.solve(prior @ jacobian.T @ jacobian + np.eye(grid.size), prior @ jacobian.T)

    cells, localisation, errors = (
        Places(cartesian(lon, lat)),
        Localisation(defaults.half_width_km * 1e3),
        [],
    )
    for _ in range(TRUTHS):
        truth = rng.multivariate_normal(np.zeros(grid.size), prior, method="eigh")
        values = [row @ truth + rng.normal(0, NOISE, len(row)) for row in rows]
        factors = FLUX_ERROR * smooth_noise(rng, grid.shape, lengths, MEMBERS)
        q = np.zeros((*MESH.shape, MEMBERS), np.float32)
        for (window, weather, seen), value in zip(days, values, strict=True):
            expected, places = (
                forecast(q, factors, window, weather, seen),
                Places(cartesian(seen.lon, seen.lat)),
            )
            increments = assimilate(
                expected, value, np.full(len(seen), NOISE), places, localisation
            )
            for block in (q, factors):
                update(block.reshape(-1, grid.size, MEMBERS), cells, increments)
        estimates = 0, gain @ np.concatenate(values) / NOISE, factors.mean(axis=-1).ravel()
        errors.append([np.linalg.norm(estimate - truth) for estimate in estimates])

    before, exact, ensemble = np.mean(errors, axis=0)
    share = (before - ensemble) / (before - exact)
    record_property("exact", float(1 - exact / before))
    record_property("share", float(share))
    assert exact < 0.6 * before
    assert 0.90 <= share < 1.02
