from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from fluxwatch.adapters.tropomi.methane import column_operator
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.sampling import Sampler, column_weights
from tests.made_up import NOON, columns, points

MESH = Mesh(Grid.from_box(0, 0, 4, 4, 1))
WINDOW = Window(NOON, NOON + 2 * HOUR)
MINUTE = np.timedelta64(1, "m")


def sample(observations, field):
    """Sample ``field(minutes)``, in ppb above 1900, from a run with cycles of 15 minutes."""
    sampler = Sampler(observations, MESH, WINDOW, 1900 * PPB, lanes=1)
    for minutes in range(0, 121, 15):
        q = np.broadcast_to(field(minutes) * PPB, MESH.shape)[..., None].astype(
            np.float32, order="C"
        )
        sampler(q, 60.0 * minutes)
    return sampler.equivalents[:, 0] / PPB - 1900


def test_instants_and_spans_are_sampled_at_their_own_time():
    start, end = NOON + np.array([[0, 7, 119, 10, 100], [0, 7, 119, 70, 130]]) * MINUTE
    np.testing.assert_allclose(
        sample(points(2, 2, start=start, end=end), float), [0, 7, 119, 40, 110], atol=1e-3
    )


def test_a_span_is_a_mean_and_not_its_middle():
    observation = points(2, 2, start=NOON, end=NOON + HOUR)
    assert sample(observation, lambda minutes: abs(minutes - 30.0)) == pytest.approx([15])


def test_stations_are_sampled_at_their_place_and_height_beside_columns():
    lon, lat = MESH.grid.centres
    field = lon + 10 * lat + MESH.heights[:, None, None] / 100
    observations = Observations.join(
        [points([1.2, 3.1], 2.7, height=[100, 400]), columns(0.5, 0.5)]
    )
    column = (MESH.shares * field[:, 0, 0]).sum() * 0.9
    np.testing.assert_allclose(
        sample(observations, lambda _: field), [29.2, 34.1, column], rtol=1e-5
    )


@pytest.mark.parametrize("ground", [1013e2, 600e2])
def test_a_truth_equal_to_the_retrievals_prior_returns_that_prior(ground):
    prior = np.array([[1900.0] * 10 + [1900, 1200]]) * PPB
    operator = column_operator(np.linspace([1.1], [0.7], 12, axis=1), prior, np.ones((1, 12)))
    pixel = replace(columns(2, 2, ground=ground), **operator._asdict())
    assert sample(pixel, lambda _: 0.0) + 1900 == pytest.approx([prior.mean() / PPB])


@pytest.mark.real
def test_the_operator_equals_the_imis(samples, record_property):
    folder = samples / "satellite/operator_check"
    cells = {
        "lat": xr.DataArray([31.25, 31.5, 31.75] * 2),
        "lon": xr.DataArray([-103.75] * 3 + [-103.4375] * 3),
    }
    values, counts = [], []
    for day in ("20180505", "20180506"):
        seen = xr.load_dataset(next(folder.glob(f"S5P_BLND_L2__CH4____{day}*")))
        place = list(zip(seen.gc_cell_lat.values, seen.gc_cell_lon.values, strict=True))
        seen = seen.isel(
            nobs=[place.index(at) for at in zip(*(c.values for c in cells.values()), strict=True)]
        )
        profile, edges = (
            xr.load_dataset(folder / f"GEOSChem.{kind}.{day}_2000z.nc4")[name]
            .sel(cells)
            .values[0]
            .T
            for kind, name in (
                ("SpeciesConc", "SpeciesConcVV_CH4"),
                ("StateMetLevEdge", "Met_PEDGE"),
            )
        )
        names = "column_averaging_kernel", "methane_profile_apriori", "dry_air_subcolumns"
        operator = column_operator(*(seen[name].values.astype(float) for name in names))
        own = seen.surface_pressure.values[:, None] - 100 * seen.pressure_interval.values[
            :, None
        ] * np.arange(13)
        pixels = replace(columns(np.zeros(6), 0), layer_edges=own, **operator._asdict())
        weights, offset = column_weights(pixels, 100 * edges)
        values.append((offset + (weights * profile).sum(axis=1)) / PPB)
        counts.append(seen.observation_count.values)
    theirs = xr.load_dataset(folder / "super_observations_GC.nc").geos_prior.sel(cells).values
    difference = np.abs(np.average(values, axis=0, weights=counts) - theirs).max()
    record_property("difference", float(difference))
    assert difference < 0.01


def test_sharp_samples_recover_a_parabola_from_cell_means_and_leave_satellites_alone():
    mesh = Mesh(Grid.from_box(0, 0, 6, 6, 1), layers=4)
    lon, lat = mesh.grid.centres
    means = (lon**2 + 1 / 12) * (1 + lat)
    field = np.broadcast_to(means[..., None], (*mesh.shape, 1)).astype(np.float32)
    seen = Observations.join([points([2.5, 3.2], [2.5, 2.9]), columns(2.5, 2.5)])
    values = []
    for sharp in (False, True):
        sampler = Sampler(seen, mesh, Window(NOON, NOON + HOUR), 0.0, 1, sharp=sharp)
        for seconds in (0.0, 900.0):
            sampler(field, seconds)
        values.append(sampler.departures[:, 0])
    assert values[1][:2] == pytest.approx([2.5**2 * 3.5, 3.2**2 * 3.9], rel=1e-5)
    assert values[0][1] > 1.02 * values[1][1]
    assert values[1][2] == pytest.approx(values[0][2])


def test_a_logarithmic_kernel_takes_the_logarithm_of_each_layer():
    mesh, plain = Mesh(Grid.from_box(0, 0, 3, 3, 1), layers=8), columns([1.5, 1.5], 1.5)
    weights = np.tile([2e-8, 1e-8, *[0] * 9, 3e-8], (2, 1))
    seen = replace(
        plain, weights=weights, offset=np.full(2, 5e-7), logarithmic=np.array([True, False])
    )
    sampler = Sampler(seen, mesh, Window(NOON, NOON + HOUR), 0.0, 2, unit=PPB)
    for seconds in (0.0, 900.0):
        sampler(np.broadcast_to(np.float32([100, 1000]), (*mesh.shape, 2)), seconds)
    # The last layer lies above the model's top, and keeps its prior.
    expected = 5e-7 + 3e-8 * np.array([-7, -6]) + 3e-8 * np.log10(1900e-9)
    np.testing.assert_allclose(sampler.equivalents[0], expected, rtol=1e-6)
    np.testing.assert_allclose(sampler.equivalents[1], 5e-7, rtol=1e-6)
    assert sampler.sensitivity[0] == pytest.approx(3e-8 / (np.log(10) * 1900e-9))
