"""The networks' own formats, through a whole day of the demo."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Platform
from fluxwatch.core.selection import repeated_later
from fluxwatch.inversion.fit import Fate
from fluxwatch.products.published import read_facts
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.sampling import level_weights
from fluxwatch.transport.terrain import above_ground, standard_pressure
from tests.adapters.observations.files import NOON, obspack
from tests.jobs.runs import cf_findings, dataset, notes, run
from tests.made_up import points

HOURS = NOON + 3600 * np.arange(-12, 12)  # the first day; solar time is 4 h 24 min ahead
PLACE = {"longitude": 66.0, "latitude": 45.0}
ONLY_OURS = {"observations.stations.files": "networks", "observations.stations.withhold": 0}


@pytest.fixture
def networks(folder):
    (folder / "networks").mkdir()
    return folder / "networks"


def seen_from(product, platform):
    seen = dataset(product, "observations").to_dataframe()
    return seen[seen["platform"] == platform]


def flight(path, altitudes):
    about = {"site_code": "<b>", "dataset_project": "aircraft-pfp"}
    time = NOON - 6 * 3600 + 60 * np.arange(len(altitudes))
    obspack(path, about, time=time, altitude=altitudes, intake_height=None, **PLACE)


def test_towers_are_used_in_the_afternoon_and_mountains_at_night(configure, networks, tmp_path):
    obspack(networks / "low.nc", {"site_code": "LOW"}, time=HOURS, **PLACE)
    obspack(networks / "top.txt", {"site_code": "TOP"}, time=HOURS, altitude=2540, **PLACE)
    obspack(networks / "far.nc", {"site_code": "FAR"}, time=HOURS)
    product = run(configure(ONLY_OURS), 1)
    seen = seen_from(product, Platform.STATION)
    hours = seen.groupby("site")["time"].agg(lambda times: sorted(times.dt.hour))
    assert hours.to_dict() == {"LOW": [8, 9, 10, 11, 12], "TOP": [0, 20, 21, 22, 23]}
    heights = seen.groupby("site")["inlet_height"].max()
    assert heights["LOW"] == 40
    assert 1500 < heights["TOP"] < 2700
    assert notes(product)["mountain_stations"].endswith("TOP.")
    counts = read_facts(product)["observations"]
    assert (counts["outside_domain"], counts["outside_solar_hours"]) == (24, 38)
    assert not cf_findings(product / "observations.nc", tmp_path / "findings")


def test_flights_and_inlets_that_share_a_name_and_a_time_are_no_repeats():
    station = points(60, 45)
    flown = points(60, 45, height=np.inf)
    tables = [replace(station, altitude=np.array([metres])) for metres in (120.0, 220, 220)]
    tables += [flown, replace(flown, lon=flown.lon + 6), flown]
    assert repeated_later(tables).tolist() == [False, True, False, True, False, False]


def test_an_hour_across_midnight_is_used_once(configure, networks):
    obspack(networks / "late.nc", time=NOON + 11.75 * 3600, **PLACE)
    settings = configure(ONLY_OURS | {"observations.stations.solar_hours": [0, 24]})
    assert [len(seen_from(run(settings, day), Platform.STATION)) for day in (1, 2)] == [0, 1]


def test_aircraft_only_judge_the_estimate_unless_asked(configure, networks):
    without = dataset(run(configure(ONLY_OURS, output="none"), 1), "emissions")
    flight(networks / "flight.nc", [1200.0, 1700, 3500, 30_000])
    product = run(configure(ONLY_OURS), 1)
    xr.testing.assert_equal(dataset(product, "emissions"), without)
    assert seen_from(product, Platform.AIRCRAFT)["fate"].tolist() == [Fate.WITHHELD] * 3
    assert read_facts(product)["observations"]["above_the_top"] == 1
    page = (product / "report.html").read_text()
    assert "1 to 2 km</th><td>2</td>" in page
    assert "The flights were kept out" in page

    asked = ONLY_OURS | {"observations.stations.assimilate_aircraft": True}
    product = run(configure(asked, output="used"), 1)
    assert read_facts(product)["fit"]["ch4"]["aircraft"]["count"] > 0
    assert "this is no test" in (product / "report.html").read_text()


def test_many_columns_from_one_place_weigh_little_more_than_one(configure, networks):
    start = np.datetime64("2024-06-01T07:00", "s") + np.arange(100)
    columns = {
        "site": "EM27", "lon": 66.0, "lat": 45.0, "start": ("n", start),
        "value": ("n", np.full(100, 1880.0), {"units": "ppb"}),
        "layer_edges": ("edge", [980.0, 500, 0], {"units": "hPa"}),
        "weights": ("layer", [0.49, 0.51]),
        "prior_profile": ("layer", [1900.0, 1800], {"units": "ppb"}),
    }  # fmt: skip
    about = {"fluxwatch_observations": 1, "species": "ch4"}
    for name in ("first", "revised"):
        xr.Dataset(columns, attrs=about).to_netcdf(networks / f"{name}.nc")
    product = run(configure(ONLY_OURS), 1)
    assert read_facts(product)["observations"]["repeated_in_a_later_table"] == 100
    errors = seen_from(product, Platform.GROUND_COLUMN)["error"]
    assert 4 < (errors**-2).sum() ** -0.5 < 7
    assert "EM27 (column)" in (product / "report.html").read_text()


@pytest.mark.parametrize("ground", [1000e2, 800e2])
def test_an_altitude_finds_the_layer_of_its_pressure(ground):
    mesh = Mesh(Grid.from_box(0, 0, 3, 3, 1), layers=40)
    seen = replace(points([1.5] * 2, 1.5), altitude=np.array([3000.0, 12_000]))
    assert standard_pressure(seen.altitude) == pytest.approx([70_109, 19_330], abs=2)
    height = above_ground(seen, mesh, np.full(mesh.grid.shape, ground))
    weights, _ = level_weights(replace(seen, height=height), mesh)
    pressure = np.exp(weights @ np.log(mesh.pressure(mesh.sigma, ground)))
    assert pressure == pytest.approx([70_109, 19_330], rel=2e-3)
