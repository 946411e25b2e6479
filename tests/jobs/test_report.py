import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

from benchmarks.rig import QUICK, rewrite
from fluxwatch.adapters.geojson import write_regions
from fluxwatch.config.gas import SectorSettings
from fluxwatch.config.species import SpeciesSettings
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.report import write_report
from fluxwatch.products.emissions import read_members
from fluxwatch.products.observations import read_points
from fluxwatch.products.period import Period, Version
from fluxwatch.products.published import newest_versions, read_facts
from fluxwatch.products.record import Alert, DayRecord
from fluxwatch.products.report import report_page
from fluxwatch.products.report.scales import figure
from fluxwatch.products.report.sectors import NATURAL, UNASSIGNED, category_of
from tests.browser import chromium, show
from tests.jobs.runs import command, day, run, table

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"


@pytest.fixture(scope="module")
def settings(demo_folder, tmp_path_factory):
    """Four days with hostile names, in which the inventory gains a sector after the second."""
    folder = shutil.copytree(demo_folder, tmp_path_factory.mktemp("report") / "run")
    regions, config = folder / "inputs/regions.geojson", folder / "config.toml"
    regions.write_text(regions.read_text().replace("B2", SCRIPT).replace("A1", FORMULA))
    for path in (folder / "inputs/stations").iterdir():
        path.write_text(path.read_text().replace("tower-", "<img src=//127.0.0.1:9>"))
    (folder / "mine.csv").write_text("name,lon,lat,emission,unit,sector\nA,65,46,300,kt/yr,mines")
    text = config.read_text()
    run(rewrite(config, text, QUICK | {"domain.focus": SCRIPT}), 2)
    more = {"domain.focus": SCRIPT, "species.ch4.points": "mine.csv"}
    run(made := rewrite(config, text, QUICK | more | {"species.ch4.sectors.mines.ipcc": "@own"}), 4)
    return made


def text_of(path):
    return " ".join(re.sub(r"<style.*</style>|<[^>]*>", "", path.read_text(), flags=re.S).split())


def test_a_periods_total_and_interval_are_those_summed_from_the_members(settings):
    days = []
    for folder in newest_versions(settings.output.products).values():
        m = xr.load_dataset(folder / "members.nc")
        factor = m.ch4_factor.set_xindex("ch4_group_name").sel(ch4_group_name=m.ch4_sector_group)
        flux = (m.ch4_scaled * factor + m.ch4_fixed).sum(
            "ch4_sector"
        ) + m.ch4_floor * m.ch4_unlisted
        days.append((flux * m.cell_area).sum(["time", "lat", "lon"]) / TG_PER_YEAR)
    members = np.mean(days, axis=0)
    wanted = [members.mean(), *np.quantile(members, [0.05, 0.95], method="weibull")]

    made = write_report(settings, day(1), day(4))
    rows = pd.read_csv(made["table"]).set_index(["breakdown", "region", "sector"]).sort_index()
    whole = rows.loc["sector", "domain", "all"]
    assert whole[["posterior", "posterior_lower", "posterior_upper"]].tolist() == pytest.approx(
        wanted, rel=1e-5
    )
    assert whole[["from", "to", "days", "gwp"]].tolist() == [
        "2024-06-01",
        "2024-06-04",
        4,
        "AR5-100",
    ]
    assert whole.posterior_co2e == pytest.approx(28 * wanted[0], rel=1e-5)
    assert rows.prior["sector", "domain", "mines"] == pytest.approx(0.15)
    assert rows.prior["ipcc", "domain", "'@own"] == pytest.approx(0.15)
    assert rows.posterior["ipcc", "domain"].sum() == pytest.approx(wanted[0], rel=1e-5)
    assert f"'{FORMULA}" in rows.index.levels[1]

    total = made["totals"]["ch4"]
    middle, lower, upper = (
        figure(1e3 * total[f"posterior{end}"]) for end in ("", "_lower", "_upper")
    )
    words = text_of(made["report"])
    assert (
        f"{middle} thousand tonnes a year, with a 90&nbsp;% interval of {lower} to {upper}."
        in words
    )
    is_inside = total["posterior_lower"] <= total["prior"] <= total["posterior_upper"]
    assert ("no significant difference" in words) == is_inside


def test_a_report_on_one_day_equals_that_days_own_totals(settings):
    made, latest = write_report(settings, day(4), day(9)), settings.output.products / "latest"
    ours, own = (pd.read_csv(path) for path in (made["table"], latest / "totals.csv"))
    pd.testing.assert_frame_equal(
        ours[ours.breakdown == "sector"][own.columns[1:]], own.iloc[:, 1:], rtol=1e-5, atol=1e-6
    )
    assert (made["days"], made["missing_days"]) == (1, 5)
    first = made["report"].read_bytes()
    assert write_report(settings, day(4), day(9))["report"].name.endswith("2024-06-09_2.html")
    assert made["report"].read_bytes() == first


def test_the_page_opens_with_what_is_wrong_with_its_region_and_counts_a_gap(settings, tmp_path):
    products = shutil.copytree(settings.output.products, tmp_path / "products")
    shutil.rmtree(products / "2024-06-02")
    write_regions(tmp_path / "edge.geojson", {"edge": shapely.box(71.5, 44, 72.5, 45)})
    domain = settings.domain.model_copy(
        update={"regions": tmp_path / "edge.geojson", "focus": "edge"}
    )
    output = settings.output.model_copy(update={"products": products})
    made = write_report(
        settings.model_copy(update={"domain": domain, "output": output}), day(1), day(4)
    )
    opening = text_of(made["report"]).partition("Where the maps")[0]
    for words in ("Only 50% of edge is in", "under 2 cells", "1 day of those asked", "Over 3 days"):
        assert words in opening


def test_a_days_page_lists_the_weeks_alerts_and_sets_natural_sources_apart(settings):
    domain, folder = Domain(settings), settings.output.products / "latest"
    facts, period = read_facts(folder), Period(domain.grid, domain.regions, "ch4")
    version = Version(day(4), 1, "final", DayRecord.model_validate(facts), facts["settings"])
    period.add(
        version,
        read_members(folder / "members.nc", "ch4"),
        read_points(folder / "observations.nc", "ch4"),
    )
    alert = {
        "species": "ch4",
        "kind": "cells",
        "place": "",
        "lon": 0,
        "lat": 0,
        "size": 1,
        "expected": 1,
        "unit": "t/h",
    }
    earlier = [
        period.series[0].model_copy(
            update={"day": day(number), "alerts": [Alert(**alert, confidence=0.9, text=text)]}
        )
        for number, text in ((-10, "Long ago."), (2, "A late one."))
    ]
    gas = settings.species.ch4.model_copy(update={"sectors": {"enf": SectorSettings(ipcc=NATURAL)}})
    natural = settings.model_copy(update={"species": SpeciesSettings(ch4=gas)})
    page = report_page([period], natural, domain.backdrop, others={}, earlier=earlier)
    assert "2 June 2024: A late one." in page
    assert "Long ago." not in page
    rates = table(folder).posterior[SCRIPT]
    assert f"wildfires, the rate is {figure(1e3 * (rates['all'] - rates['enf']))} thousand" in page


def test_what_cannot_be_reported_is_explained(settings, tmp_path):
    with pytest.raises(FluxwatchError, match="its days run from 2024-06-01 to 2024-06-04"):
        write_report(settings, day(20), day(30))
    finer = settings.domain.model_copy(update={"cell_degrees": 0.5})
    with pytest.raises(InputError, match="another grid"):
        write_report(settings.model_copy(update={"domain": finer}), day(1), day(4))
    products = shutil.copytree(settings.output.products, tmp_path / "products")
    (products / "2024-06-03/v1/members.nc").write_bytes(b"")
    moved = settings.model_copy(
        update={"output": settings.output.model_copy(update={"products": products})}
    )
    with pytest.raises(InputError, match=r"2024-06-03/v1: .* cannot be read"):
        write_report(moved, day(1), day(4))


@pytest.mark.services
def test_the_page_works_offline_wide_narrow_and_in_print(settings):
    pages = (
        settings.output.products / "latest/report.html",
        write_report(settings, day(1), day(4))["report"],
    )
    with chromium() as browser:
        for page, width in ((page, width) for page in pages for width in (1200, 320)):
            asked = show(browser, page, width)
            assert [url for url in asked if not url.startswith("data:")] == [page.as_uri()]
            assert browser.get_log("browser") == []
            found = browser.execute_script(
                """const all = selector => [...document.querySelectorAll(selector)];
                return {
                    width: document.documentElement.scrollWidth,
                    foreign: all("script, img, iframe").length,
                    title: all("h1")[0].textContent,
                    maps: all(".map svg").filter(one => one.clientWidth > 200).length,
                    text: document.body.innerText,
                };"""
            )
            assert found["width"] <= width
            assert (found["foreign"], found["maps"]) == (0, 5)
            assert found["title"] == f"Methane emissions in {SCRIPT}"
            for text in (FORMULA, "<img src=", "Synthetic data", "IPCC's AR5", "Filter health"):
                assert text in found["text"]
        assert len(browser.print_page()) > 50_000


def test_check_says_plainly_that_nothing_constrains_a_region(configure, folder):
    configure({"observations.stations.files": [], "observations.tropomi_ch4.files": []})
    (folder / "inputs/weather/era5_levels_2024-06-03.nc").unlink()
    said = command("check", cwd=folder).stdout
    assert "domain cannot be constrained" in said
    assert "A RUN WILL STOP before 2024-06-02" in said
    for path in (folder / "inputs/weather").glob("*06-01*"):
        path.unlink()
    result = command("check", "--json", cwd=folder)
    assert result.returncode == 1
    assert "weather is missing for 2024-06-01" in json.loads(result.stdout)["error"]


@pytest.mark.parametrize(
    ("sector", "category"),
    [
        *(("pro_coal", "1B1"), ("pro_gas", "1B2"), ("ene", "1A"), ("tnr_ship", "1A")),
        *(("ind_processes", "2 "), ("ags", "3C"), ("agricultural_waste_burning", "3C")),
        *(("mnm", "3A"), ("swd_ldf", "4A"), ("wastewater", "4D"), ("waste", "4 ")),
        *(("soil_sink", NATURAL), ("fires", NATURAL), ("termites", NATURAL), ("total", UNASSIGNED)),
    ],
)
def test_sectors_find_their_ipcc_category(sector, category):
    assert category_of(sector).startswith(category)


def test_figures_are_rounded_for_people():
    assert [figure(x) for x in (0, 0.00001, 0.01234, 9.996, 12_345.6)] == [
        "0",
        "0",
        "0.0123",
        "10.0",
        "12,300",
    ]
