import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.rig import webhook
from fluxwatch.config import Settings
from fluxwatch.core.grid import Grid
from fluxwatch.jobs.deliver import deliver
from fluxwatch.products.alerts import emission_alerts
from fluxwatch.products.published import read_facts
from tests.jobs.runs import dataset, run

GRID = Grid.from_box(177, 0, 183, 4, 1)
EAST = {"east": GRID.area * (GRID.centres[0] > 180)}
#: Members from 8 to 12 t/h in every cell.
EXPECTED = np.linspace(8, 12, 39) / 3.6 / GRID.area[..., None]


def alerts_after(change, **settings):
    found = EXPECTED + change[..., None] / 3.6 / GRID.area[..., None]
    table = {"start": "2024-06-01", "domain": {"bbox": [0, 0, 3, 3]}, "species": {"ch4": settings}}
    return emission_alerts("ch4", EXPECTED, found, GRID, EAST, Settings.model_validate(table))


def test_neighbouring_cells_make_one_alert_with_place_size_and_confidence():
    change = np.zeros(GRID.shape)
    change[1, 4], change[2, 5], change[3, 0] = 9, 5, 2  # the last stays in its range
    (alert,) = alerts_after(change)
    assert (alert.kind, alert.place, alert.lon, alert.lat) == ("cells", "2 cells", -178.5, 1.5)
    assert (alert.size, alert.expected, alert.confidence) == pytest.approx((14, 20, 39 / 40))
    assert alerts_after(change, alert_tonnes_per_hour=15) == []


def test_a_region_that_falls_is_listed():
    region, cells = alerts_after(-6.0 * (EAST["east"] > 0))
    assert (region.kind, region.place, cells.place) == ("region", "east", "12 cells")
    assert region.size == pytest.approx(-72)


def add_to_tower(folder, ppb, days):
    for number in days:
        path = folder / f"inputs/stations/synthetic_towers_2024-06-0{number}.csv"
        rows = pd.read_csv(path).replace({"site": {"tower-01": "=tower"}})
        rows.assign(value=rows.value + ppb * (rows.site == "=tower")).to_csv(path, index=False)
    return rows[rows.site == "=tower"].iloc[0]


def test_observations_that_are_too_high_reach_the_products_and_the_webhook_once(configure, folder):
    tower = add_to_tower(folder, 800, [1])
    with webhook() as hook:
        target = {"kind": "webhook", "url": hook.url, "secret": {"file": "config.toml"}}
        changes = {"observations.stations.withhold": 0, "delivery.hook": target}
        run(settings := configure(changes | {"delivery.hook.only_alerts": True}), 3)
        deliver(settings, "hook")
    (row,) = pd.read_csv(folder / "products/2024-06-01/v2/alerts.csv").to_dict("records")
    assert (row["place"], row["lon"], row["lat"]) == ("'=tower", tower.lon, tower.lat)
    assert (row["size"], row["unit"]) == (pytest.approx(800, abs=100), "ppb")
    assert hook.products() == ["2024-06-01/v1"]
    (alert,) = json.loads(hook.messages[0][1])["data"]["alerts"]
    assert (alert["place"], alert["confidence"] > 0.99) == ("=tower", True)


def test_observations_that_are_too_low_raise_no_alert(configure, folder):
    add_to_tower(folder, -600, [1])
    facts = read_facts(run(configure({"observations.stations.withhold": 0}), 1))
    assert (facts["observations"]["outlier"] >= 3, facts["alerts"]) == (True, [])


def test_sources_that_grow_raise_alerts_but_not_during_spin_up(configure, folder):
    """From the third day, every tower sees four times the usual excess over the cleanest."""
    for path in sorted((folder / "inputs/stations").iterdir())[2:]:
        rows = pd.read_csv(path)
        rows.assign(value=4 * rows.value - 3 * rows.value.min()).to_csv(path, index=False)
    run(configure({"filter.outlier_sigmas": 100, "filter.members": 30}), 5)
    rises = [
        sum(one["size"] > 0 for one in read_facts(product)["alerts"] if one["unit"] == "t/h")
        for product in sorted(folder.glob("products/2*/v1"))
    ]
    assert (sum(rises[:4]), rises[4] > 0) == (0, True)


def test_the_scores_of_the_fit_are_those_of_the_published_observations(configure):
    product = run(configure(), 2)
    seen, scores = dataset(product, "observations"), read_facts(product)["fit"]["ch4"]["withheld"]
    seen = seen.isel(observation=seen.fate.values == 1)
    misfit, variance = seen.observed - seen.forecast, seen.error**2 + seen.forecast_spread**2
    misfit, variance = misfit.values, variance.values
    assert [scores[key] for key in ("count", "bias", "chi_square", "expected_error")] == (
        pytest.approx(
            [misfit.size, misfit.mean(), (misfit**2 / variance).mean(), variance.mean() ** 0.5],
            abs=1e-3,
        )
    )
