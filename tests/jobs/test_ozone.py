"""NOx, NMVOC, CO and ozone, from the ozone twin's files to the products."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.rig import QUICK, checksums, rewrite
from fluxwatch.config import load_settings
from fluxwatch.core.grid import Grid
from fluxwatch.errors import SettingsError
from fluxwatch.inversion.fit import Fate
from fluxwatch.jobs.check import check
from fluxwatch.jobs.demo import write_demo
from fluxwatch.jobs.experiment.comparisons import run_comparisons
from fluxwatch.jobs.experiment.matrix import with_recipe
from fluxwatch.jobs.report import write_report
from fluxwatch.products.emissions import read_members
from fluxwatch.products.ozone import mda8, regime
from fluxwatch.state.lock import only_one
from fluxwatch.synthetic import ozone_twin
from fluxwatch.synthetic.ozone_world import BOX, OzoneWorld
from fluxwatch.transport.mesh import Mesh
from tests.browser import chromium, show
from tests.jobs.runs import cf_findings, dataset, day, notes, run

PAPER = Path(__file__).parents[2] / "examples/paper-001.toml"
WORLD, COARSE = OzoneWorld(100), QUICK | {"domain.cell_degrees": 0.5, "filter.lag_days": 1}


@pytest.fixture(scope="module")
def ozone_folder(demo_folder):
    """The twin, with its truth on a coarse mesh for speed."""
    with only_one(demo_folder.parent, "ozone", wait=600), pytest.MonkeyPatch.context() as patch:
        patch.setattr(ozone_twin, "_TRUE_MESH", Mesh(Grid.from_box(*BOX, 0.5), layers=8))
        return write_demo(demo_folder.parent / "ozone", WORLD, 3).parent


def configured(folder, source, changes=()):
    shutil.copytree(source / "inputs", folder / "inputs")
    text = (source / "config.toml").read_text()
    return rewrite(folder / "config.toml", text, COARSE | dict(changes))


@pytest.fixture(scope="module")
def settings(ozone_folder, tmp_path_factory):
    run(made := configured(tmp_path_factory.mktemp("ozone"), ozone_folder), 3)
    return made


@pytest.fixture
def product(settings):
    return settings.output.products / "latest"


def test_the_mda8_and_the_regime_worked_by_hand():
    assert mda8(np.array([90.0, *[10] * 10, *[50] * 7, 58, 10])) == 51
    posterior, less_nox, less_voc = np.array(
        [[50, 47, 50], [50, 51, 48], [50, 49, 49], [50, 50, 49.95]]
    ).T
    np.testing.assert_array_equal(regime(posterior, less_nox, less_voc), [1, -1, 0, np.nan])


def test_each_gas_has_its_totals_with_the_plants_apart(product):
    rows = (
        pd.read_csv(product / "totals.csv")
        .query("region == 'domain'")
        .set_index(["species", "sector"])
    )
    assert rows.prior["nox"][["ene", "ind", "tro"]].sum() == pytest.approx(3.8, rel=0.1)
    nmvoc = rows.loc["nmvoc"]
    assert 1 < nmvoc.prior["biogenic"] < 10
    assert nmvoc.posterior.drop("all").sum() == pytest.approx(nmvoc.posterior["all"], rel=1e-5)
    for gas in ("nox", "co"):
        truth = (
            ozone_twin.true_flux(WORLD, gas, grid := Grid.from_box(*BOX, 1), []) * grid.area
        ).sum()
        people = rows.loc[gas].drop(["all", "biogenic"], errors="ignore").sum(numeric_only=True)
        assert abs(people.posterior - truth * 0.031536) < abs(people.prior - truth * 0.031536)


def test_the_observations_fit_better_and_ozone_only_judges(product):
    seen = dataset(product, "observations").to_dataframe()
    assert set(seen.dataset) >= {"tropomi_no2", "tropomi_hcho", "tropomi_co"}
    for name, rows in seen.groupby("species"):
        assert (Fate.ASSIMILATED in set(rows.fate)) == (name != "o3")
    used = seen[seen.fate == Fate.ASSIMILATED]
    errors = (
        used[["prior", "posterior"]].sub(used.observed, axis=0).abs().groupby(used.species).mean()
    )
    assert (errors.posterior < errors.prior).all()
    withheld = seen[seen.fate == Fate.WITHHELD].groupby("species").site.agg(set)
    assert withheld["o3"] == withheld["no2"]


def test_ozone_is_published_with_a_budget_that_closes(product, tmp_path):
    maps = dataset(product, "ozone")
    terms = maps.day_pathways_posterior
    gap = abs(terms.sum("pathway") - maps.day_change_posterior) / abs(terms).sum("pathway")
    assert 0 < gap.max() < 0.02
    assert 25 < maps.mda8_posterior.min() < maps.mda8_posterior.max() < 130
    assert (maps.mda8_less_nmvoc - maps.mda8_posterior).mean() < -0.05
    assert maps.isoprene_share.sum("land").values == pytest.approx(1)
    assert not {"solver_failures", "assumed_weather", "background_inflow"} & set(notes(product))
    for name in ("ozone", "emissions", "concentrations"):
        assert cf_findings(product / f"{name}.nc", tmp_path / "report") == ""


def test_three_days_equal_one_and_two(settings, ozone_folder, tmp_path):
    run(again := configured(tmp_path, ozone_folder), 1)
    assert checksums(run(again, 3)) == checksums(settings.output.products / "latest")


@pytest.mark.services
def test_the_report_of_a_period_tells_of_ozone(settings):
    made = write_report(settings, day(1), day(3))
    with chromium() as browser:
        show(browser, made["report"], 400)
        text = browser.find_element("tag name", "body").text
    for words in (
        "NOx, NMVOC and CO emissions",
        "is indicative",
        "What limits ozone",
        "Woody savannas",
    ):
        assert words in text
    assert "equivalent" not in text
    assert pd.read_csv(made["table"]).posterior_co2e.isna().all()


def test_the_recipe_spins_up_and_then_hands_on_its_emissions(ozone_folder, tmp_path):
    changes = {"filter.members": 12, "filter.spin_up.days": 1}
    recipe = rewrite(tmp_path / "paper.toml", PAPER.read_text(), changes)
    run(paper := with_recipe(configured(tmp_path, ozone_folder), recipe), 3)
    first, second, third = (paper.output.products / f"{day(n)}/v1" for n in (1, 2, 3))
    means = [
        read_members(one / "members.nc", "nox").factors[0].mean(-1)
        for one in (first, second, third)
    ]
    assert means[0] == pytest.approx(1, abs=1e-5)
    assert np.corrcoef(means[1].ravel(), means[2].ravel())[0, 1] > 0.5

    seen = dataset(first, "observations").to_dataframe().query("fate == 0 and species == 'o3'")
    assert set(seen.time.dt.hour) == {5, 11, 17, 23}
    assert (seen.observed - seen.posterior).std() < 0.8 * (seen.observed - seen.forecast).std()
    # Only a second run of the day lets the new emissions reach the ozone.
    seen = dataset(second, "observations").to_dataframe().query("species == 'o3'")
    assert (seen.posterior - seen.forecast).abs().max() > 1


def test_the_comparisons_differ_only_in_the_emissions_that_they_name(settings):
    made = run_comparisons(settings, {}, 2, datetime.now(UTC), lambda *_: None)
    nox, rows = made["totals"]["settings"]["nox"], pd.read_csv(made["table"])
    assert nox["EMS"]["posterior"] == pytest.approx(nox["EMS"]["prior"], rel=1e-4)
    errors = rows.set_index(["species", "observations", "run"]).error
    assert errors["no2", "used sites", "VEP"] < errors["no2", "used sites", "CEP2"]
    assert errors["hcho", "satellite", "VEP"] < errors["hcho", "satellite", "CEP1"]
    assert "Isoprene by land cover" in made["report"].read_text()
    json.dumps(made["results"], allow_nan=False)


def test_the_preview_takes_the_three_gases(settings):
    preview = check(settings, datetime.now(UTC), 1, lambda *_: None)["species"]
    assert {
        gas: one["regions"]["domain"]["constrained"] for gas, one in preview.items()
    } == dict.fromkeys(("nox", "nmvoc", "co"), True)


@pytest.mark.parametrize(
    ("key", "message"),
    [("species.co", r"add \[species.co\]"), ("chemistry.biogenic", "the plants' isoprene")],
)
def test_half_a_chemistry_is_refused(key, message, tmp_path):
    with pytest.raises(SettingsError, match=message):
        rewrite(tmp_path / "config.toml", PAPER.read_text(), {key: None})
    assert load_settings(PAPER).filter.rerun
