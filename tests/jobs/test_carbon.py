"""CO2 beside methane, from the carbon twin's files to the products."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.rig import QUICK, checksums, rewrite
from fluxwatch.adapters.formats import summarise
from fluxwatch.core.grid import Grid
from fluxwatch.core.sources import COMPONENTS
from fluxwatch.errors import FluxwatchError, SettingsError
from fluxwatch.jobs.demo import write_demo
from fluxwatch.jobs.report import write_report
from fluxwatch.products.published import read_facts
from fluxwatch.state.lock import only_one
from fluxwatch.synthetic.carbon_world import CarbonWorld
from tests.adapters.flux_files import even, write
from tests.adapters.observations.test_columns import oco2
from tests.browser import chromium, show
from tests.jobs.runs import cf_findings, command, dataset, day, notes, run

PAPER = Path(__file__).parents[2] / "examples/paper-003.toml"
OTHERS = {
    "report.inventories": {"<b>National": {"co2": 650}, "Same": {"ch4": "inputs/inventory/*CH4*"}}
}


@pytest.fixture(scope="module")
def carbon_folder(demo_folder):
    with only_one(demo_folder.parent, "carbon", wait=600):
        return write_demo(demo_folder.parent / "carbon", CarbonWorld(100), 4).parent


def configured(folder, source, changes=(), output="."):
    if not (folder / "inputs").exists():
        shutil.copytree(source / "inputs", folder / "inputs")
    places = {f"output.{name}": f"{output}/{name}" for name in ("products", "state")}
    text = (source / "config.toml").read_text()
    return rewrite(folder / "config.toml", text, QUICK | places | dict(changes))


@pytest.fixture
def configure(carbon_folder, tmp_path):
    return lambda changes=(), output=".": configured(tmp_path, carbon_folder, changes, output)


@pytest.fixture(scope="module")
def settings(carbon_folder, tmp_path_factory):
    run(made := configured(tmp_path_factory.mktemp("carbon"), carbon_folder, OTHERS), 2)
    return made


@pytest.fixture
def product(settings):
    return settings.output.products / "latest"


def totals(product, gas):
    rows = pd.read_csv(product / "totals.csv")
    return rows[(rows.species == gas) & (rows.region == "domain")].set_index("sector")


def test_the_total_is_fossil_and_the_land_is_kept_apart(product):
    rows = totals(product, "co2")
    assert rows.prior["all"] == pytest.approx(600, rel=1e-3)
    assert rows.prior["uptake"] < -rows.prior["respiration"] < -600
    assert rows.posterior_upper["uptake"] < 0
    assert set(rows.index[~rows.in_total]) == {"uptake", "respiration", "air_sea", "biosphere"}
    parts = rows.posterior[rows.in_total].drop("all")
    assert parts.sum() == pytest.approx(rows.posterior["all"], rel=1e-5)
    land = rows.posterior["uptake"] + rows.posterior["respiration"]
    assert rows.posterior["biosphere"] == pytest.approx(land, rel=1e-4)
    maps = dataset(product, "emissions")
    summed = float((maps.co2_posterior * maps.cell_area).sum()) * 365 * 86_400 / 1e9
    assert summed == pytest.approx(rows.posterior["all"], rel=1e-4)


def test_components_sum_to_the_concentration(product):
    air = dataset(product, "concentrations")
    for gas in ("ch4", "co2"):
        parts = sum(air[f"{gas}_{name}"].astype(float) for name in COMPONENTS)
        np.testing.assert_allclose(parts, air[gas], rtol=1e-6)
        assert air[f"{gas}_anthropogenic"].max() > 1
    assert air.co2_ocean.min() < 0
    assert np.abs(air.co2_biosphere).max() > 1
    assert not air.ch4_biosphere.any()


def test_each_row_of_a_table_of_both_gases_is_counted_once(product, settings):
    facts, path = read_facts(product), settings.observations.stations.files[0]
    (entry,) = (one for one in facts["inputs"] if one["role"] == "stations")
    rows = len(pd.read_csv(path / entry["name"]))
    assert (entry["kept"], entry["rejected"]) == (rows, {})
    assert sum(facts["observations"].values()) == rows
    assert not {"no_convection", "no_sunlight"} & notes(product).keys()


def test_the_products_follow_cf(product, tmp_path):
    for name in ("emissions", "members", "concentrations", "observations"):
        assert cf_findings(product / f"{name}.nc", tmp_path / "findings") == ""


def test_the_report_has_both_gases_and_the_other_inventories(settings):
    made = write_report(settings, day(1), day(2))
    page = made["report"].read_text()
    together = made["totals"]["co2"]["posterior"] + 28 * made["totals"]["ch4"]["posterior"]
    for words in f"{together:.0f} million tonnes of CO", "The land, net", "&lt;b&gt;National":
        assert words in page
    assert '<th scope="row">Same</th><td>1.30</td>' in page
    rows = pd.read_csv(made["table"]).query("species == 'co2' and sector == 'all'")
    np.testing.assert_allclose(rows.posterior_co2e, rows.posterior)


@pytest.mark.services
def test_the_page_of_two_gases_fits_a_phone_and_its_links_lead_somewhere(product):
    with chromium() as browser:
        show(browser, product / "report.html", 320)
        assert browser.get_log("browser") == []
        width, names, links = browser.execute_script(
            """const all = selector => [...document.querySelectorAll(selector)];
            return [
                document.documentElement.scrollWidth,
                all("[id]").map(one => one.id),
                all("a").map(one => one.hash.slice(1)),
            ];"""
        )
    assert width <= 320
    assert len(names) == len(set(names))
    assert {"co2", "apart-co2"} < set(links) < set(names)


def test_the_prior_at_stations_owes_nothing_to_observations(configure, product):
    blind = run(configure({"observations.stations.withhold": 1}), 2)
    seeing, unseeing = (dataset(one, "observations") for one in (product, blind))
    np.testing.assert_allclose(seeing.prior, unseeing.prior, rtol=1e-6)
    for gas in ("ch4", "co2"):
        own = seeing.where(seeing.species == gas, drop=True)
        assert abs(own.posterior - own.observed).mean() < abs(own.prior - own.observed).mean()


def test_one_day_and_then_another_equal_both_at_once(configure, product):
    run(settings := configure(OTHERS), 1)
    assert checksums(run(settings, 2)) == checksums(product.resolve())


def test_co2_runs_alone_and_is_the_same(configure, product):
    only = {"species.ch4": None, "species.co2.inventory": "inputs/inventory/*CO2*"}
    pd.testing.assert_frame_equal(
        totals(run(configure(only), 2), "co2").reset_index(), totals(product, "co2").reset_index()
    )
    with pytest.raises(SettingsError, match=r"list of \[species\]"):
        run(configure(), 3)


def test_inspect_and_a_list_of_points_tell_the_gases_apart(configure, tmp_path):
    settings = configure({f"species.{gas}.points": "points.csv" for gas in ("ch4", "co2")})
    gases = summarise(next(settings.observations.stations.files[0].iterdir())).details["gases"]
    assert (gases["co2"]["unit"], gases["co2"]["kept"]) == ("ppm", gases["ch4"]["kept"])
    rows = "lon,lat,emission,unit,species\n127,37,2,Tg/yr,carbon dioxide\n127,37,1,Tg/yr,{}\n"
    (path := tmp_path / "points.csv").write_text(rows.format("CH4"))
    assert summarise(path).details["gases"]["co2"]["total_tg_per_year"] == pytest.approx(2)
    path.write_text(rows.format(""))
    with pytest.raises(FluxwatchError, match="1 rows do not say of which"):
        run(settings, 1)


def test_fires_and_times_are_used_and_nothing_natural_counts_as_fossil(configure, tmp_path):
    grid, flux = Grid.from_box(124, 32, 132, 41, 1.0), 1e-9
    names = "ocean_shipping", "nee", "ocn", "fire_imp"
    maps = {f"co2_{name}": even(flux, axes=(), grid=grid) for name in names}
    write(tmp_path / "more.nc", grid=grid, **maps)
    write(
        tmp_path / "times.nc",
        grid=grid,
        weekly_scale_factors=even([1] * 5 + [0.5, 1.5], "1", grid=grid),
    )
    rows = "DAY,GENVEG,LATI,LONGI,CO2\n153,1,37,128,8.64e9\n154,1,37,128,0\n"
    (tmp_path / "FINN_2024.txt").write_text(rows)
    co2 = {
        "inventory": ["inputs/inventory", "more.nc"],
        "fires": "FINN_2024.txt",
        "profiles.times": "times.nc",
    }
    changes = {f"species.co2.{key}": value for key, value in co2.items()}
    prior = (rows := totals(run(configure(changes | {"filter.origin_hour": 6}), 1), "co2")).prior
    assert not {"nee", "ocn", "fire_imp"} & set(rows.index)
    assert (rows.in_total["ocean_shipping"], rows.in_total["fires"]) == (True, False)
    assert prior["fires"] == pytest.approx(18 / 24 * 1e5 * 0.044009 * 365 * 86_400 / 1e9)
    # Saturday lasts until 15 or 16 UTC there, and June 2024 has five of each weekend day.
    assert 260 * (10 * 0.5 + 14 * 1.5) / 24 < prior["ene"] < 260 * (9 * 0.5 + 15 * 1.5) / 24


def test_a_gas_whose_observations_are_all_left_out_says_why(configure, tmp_path):
    settings = configure({"report.inventories.Half.co2": "half.nc"})
    for path in (tmp_path / "inputs/stations").iterdir():
        rows = pd.read_csv(path)
        rows.assign(lon=rows.lon + 20 * (rows.species == "co2")).to_csv(path, index=False)
    west = Grid.from_box(120, 30, 128, 42, 1.0)
    write(tmp_path / "half.nc", grid=west, co2_fossil=even(1e-9, axes=(), grid=west))
    assert re.match(r"CO2: .* outside_domain", notes(product := run(settings, 1))["all_rejected"])
    assert "its maps cover only 51% of the area" in (product / "report.html").read_text()


def test_fossil_co2_is_never_estimated_without_a_biosphere(configure):
    with pytest.raises(SettingsError, match="without the land's uptake"):
        configure({"species.co2.biosphere": None})
    with pytest.raises(SettingsError, match=r"tropomi_ch4 is for ch4"):
        configure({"species.ch4": None, "observations.tropomi_ch4.files": "orbits"})


def test_oco2_soundings_are_averaged_and_assimilated(configure, tmp_path):
    settings = configure({"observations.oco2.files": "oco2"})
    (tmp_path / "oco2").mkdir()
    places = {"longitude": [127, 127.05, 127.1, 10], "latitude": [37.5] * 4}
    soundings = oco2().assign({name: ("sounding_id", at) for name, at in places.items()})
    for version in ("B11014", "B11100"):
        soundings.to_netcdf(tmp_path / f"oco2/oco2_LtCO2_240601_{version}.nc4")
    product = run(settings, 1)
    seen = dataset(product, "observations")
    column = seen.where(seen.dataset == "oco2", drop=True)
    assert (column.species.item(), column["count"].item()) == ("co2", pytest.approx(3))
    assert column.posterior_spread < column.forecast_spread
    facts = read_facts(product)
    assert facts["observations"]["repeated_in_a_later_table"] == 3
    entries = [one for one in facts["inputs"] if one["role"] == "oco2"]
    assert [one["rejected"] for one in entries] == [{"outside_domain": 1}] * 2


def test_experiments_beside_the_papers_recipe(configure, tmp_path):
    configure()
    words = "--only", "control,boundary,three", "--recipe", PAPER, "--json"
    made = json.loads(command("experiment", *words, cwd=tmp_path).stdout)
    assert (made["from"], made["to"]) == ("2024-06-02", "2024-06-04")
    rows = pd.read_csv(made["table"]).set_index(["species", "method", "experiment"]).sort_index()
    assert len(rows) == len(made["results"]) == 12
    bias = rows.total_bias["ch4"]
    leak = (bias[:, "boundary"] - bias[:, "control"]).abs()
    assert leak["settings"] < 0.002 < 0.01 < leak[PAPER.name]
    assert rows.true_total["ch4"].nunique() == 1
    assert "Three towers" in Path(made["report"]).read_text()
    assert not (tmp_path / "products").exists()
    assert "They are control" in command("experiment", "--only", "x", cwd=tmp_path).stderr
