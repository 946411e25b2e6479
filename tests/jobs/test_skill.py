import json

import netCDF4
import numpy as np
import pytest

from benchmarks.preview import achieved_reduction
from fluxwatch.core.grid import wrap_longitude
from fluxwatch.core.sources import UNLISTED, Sources
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.jobs.score import score
from fluxwatch.products.estimate import Estimate
from tests.jobs.runs import command, dataset, run, table


def test_scores_worked_by_hand():
    prior = np.stack([np.ones((1, 2)), np.zeros((1, 2))])
    sources = Sources(("a", UNLISTED), ("a", UNLISTED), prior, 0 * prior, prior[0])
    members = np.array([[1.0, 1.5, 2.0], [1.0, 2.0, 3.0]])  # of two cells, whose truths are 3 and 2
    factors = np.stack([members[None], 0 * members[None]])
    area = np.full((1, 2), TG_PER_YEAR)
    result = score(
        [Estimate.of_day(sources, factors, factors)],
        np.array([[3.0, 2.0]]),
        area,
        np.eye(2)[:, None],
    )
    assert result.region_error_reduction == pytest.approx(1 - 1.5 / 5**0.5)
    assert (result.coverage_90, result.total_bias, result.prior_total) == pytest.approx(
        (0.5, -0.3, 2)
    )


def test_the_default_demo_removes_most_of_the_error_within_honest_intervals_as_previewed(tmp_path):
    """One seed, so the bounds are wider than for the benchmark's mean of five."""
    result = command("demo", "--json", cwd=tmp_path)
    scores = json.loads(result.stdout)["species"]["ch4"]
    assert scores["error_reduction"]["region"] > 0.45
    assert scores["error_reduction"]["cell"] > 0.25
    assert scores["coverage_90"] >= 0.75
    assert abs(scores["total_bias"]) < 0.1

    preview = json.loads(command("check", "--json", cwd=tmp_path / "demo").stdout)
    preview = preview["species"]["ch4"]["regions"]
    achieved = achieved_reduction(tmp_path / "demo/products")
    missed = [n for n, one in preview.items() if abs(one["error_reduction"] - achieved[n]) > 0.15]
    # The known miss is a nearly empty region; docs/validation.md gives the cause.
    assert missed in ([], ["B2"])
    assert preview["B2"]["inventory_tg_per_year"] < preview["domain"]["inventory_tg_per_year"] / 100


def test_the_same_world_across_the_dateline_gives_the_same_answer(configure, folder):
    changes = {"observations.stations.files": [], "domain.regions": None}
    here = run(configure(changes, "here"), 2)

    def move(group):
        for name in {"lon", "longitude", "longitude_bounds", "lon_bnds"} & set(group.variables):
            group[name][:] = wrap_longitude(group[name][:] + 114)
        for child in group.groups.values():
            move(child)

    for path in (folder / "inputs").rglob("*.nc*"):
        with netCDF4.Dataset(path, "a") as file:
            move(file)
    there = run(configure(changes | {"domain.bbox": [174, 40, -174, 50]}, "there"), 2)
    maps = [dataset(product, "emissions").ch4_posterior.values for product in (here, there)]
    np.testing.assert_allclose(maps[1], maps[0], rtol=2e-3, atol=1e-13)
    assert table(there).error_reduction["domain", "all"] > 0.05
    assert json.loads((there / "manifest.json").read_text())["bbox"] == [174, 40, -174, 50]
