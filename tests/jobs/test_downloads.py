"""From ``init`` to a report, with nothing changed but the base URLs and the size of the run."""

import json
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

from benchmarks.rig import QUICK, checksums, rewrite
from fluxwatch.errors import Fault, MissingWeatherError, OperatingError
from fluxwatch.jobs.init import country_place, initialise
from fluxwatch.products.published import read_facts
from tests.jobs.runs import command, cycle, notes, versions
from tests.stand_ins.server import Reply
from tests.stand_ins.services import pointed_at


@pytest.fixture
def fiji(services, tmp_path):
    made = initialise(tmp_path, country_place("FJI"), ["ch4"], date(2024, 6, 1), date(2024, 6, 2))
    text = pointed_at(made["config"].read_text(), services.url)
    small = {"sources.fires.years": [2020], "downloads.pause_seconds": 0, "domain.top_hpa": 600}
    return rewrite(made["config"], text, QUICK | small)


def morning(services, day, hour=5):
    services.answer.now = datetime.fromisoformat(f"2024-06-{day:02}") + timedelta(hours=hour)
    return services.answer.now.replace(tzinfo=UTC)


def test_check_run_and_report_across_the_dateline(fiji, services, tmp_path):
    proven = json.loads(command("check", "--online", "--json", cwd=tmp_path).stdout)["sources"]
    assert [one["ok"] for one in proven.values()] == [True] * 6
    assert not fiji.downloads.folder.exists()

    preview = json.loads(command("check", "--json", cwd=tmp_path).stdout)
    assert (preview["focus"], preview["days_sampled"]) == ("Fiji", 2)
    assert {"wetlands", "fires", "enf"} < preview["species"]["ch4"]["sectors_tg_per_year"].keys()
    assert 0 < preview["per_day"]["kept_bytes"] < preview["per_day"]["download_bytes"] / 2
    assert [path for path in fiji.output.state.iterdir() if path.suffix != ".lock"] == []

    services.requests.clear()
    ran = json.loads(command("run", "--json", cwd=tmp_path).stdout)
    assert (ran["last_complete"], ran["totals"]["ch4"]["region"]) == ("2024-06-02", "Fiji")
    assert services.asked("/(gfs|mirror|edgar|geoschem)") == []
    assert ran["totals"]["ch4"]["prior"] == pytest.approx(
        preview["species"]["ch4"]["regions"]["Fiji"]["inventory_tg_per_year"]
    )
    assert (
        "this date in 2023, +10 ppb" in notes(tmp_path / "products/latest")["climatological_inflow"]
    )
    assert "127.0.0.1" not in (tmp_path / "products/latest/manifest.json").read_text()

    period = "--from", "2024-06-01", "--to", "2024-06-30"
    assert "reports/" in command("report", *period, cwd=tmp_path).stdout
    (page,) = (tmp_path / "reports").glob("*.html")
    assert "28 days of those asked for have no product" in page.read_text()


def test_init_writes_a_set_up_of_both_gases_that_runs(services, tmp_path):
    words = "--country", "FJI", "--start", "2024-06-01", "--end", "2024-06-01"
    assert "repeats the inventory" in " ".join(
        command("init", tmp_path, "--species", "CO2,ch4", *words).stdout.split()
    )
    text = pointed_at((tmp_path / "config.toml").read_text(), services.url)
    small = {"sources.fires.years": [2020], "domain.top_hpa": 600}
    cycle(rewrite(tmp_path / "config.toml", text, QUICK | small))
    rows = pd.read_csv(tmp_path / "products/latest/totals.csv").query("region == 'domain'")
    prior = rows.set_index(["species", "sector"]).prior
    assert prior["co2", "uptake"] < 0 < min(prior["co2", "respiration"], prior["co2", "all"])
    assert {"air_sea", "fires", "ene"} < set(prior["co2"].index)
    assert "wetlands" in prior["ch4"].index.difference(prior["co2"].index)
    assert command("init", tmp_path / "new", "--species", "n2o", *words).returncode == 2


def test_yesterday_is_published_at_once_and_revised_when_its_orbits_come(fiji, services):
    assert cycle(fiji, morning(services, 2)) == ""
    assert versions(fiji) == ["01/v1 provisional"]
    assert "no_orbit" in notes(fiji.output.products / "latest")

    services.requests.clear()
    cycle(fiji, morning(services, 2, hour=6))
    assert services.requests == []

    cycle(fiji, morning(services, 4))
    assert versions(fiji) == ["01/v1 provisional", "01/v2 provisional", "02/v1 provisional"]
    assert read_facts(fiji.output.products / "2024-06-01/v2")["observations"]["assimilated"] > 0


def test_an_outage_holds_the_day_back_and_a_missing_file_does_not(fiji, services):
    services.fail("/catalogue", Reply(503))
    with pytest.raises(OperatingError, match=r"source tropomi failed.*answered 503") as caught:
        cycle(fiji)
    assert (caught.value.fault, versions(fiji)) == (Fault.DOWNLOAD, [])

    services.faults.clear()
    services.fail("/mirror", Reply(404), times=1)
    services.fail("/gfs.20240602", Reply(404))
    with pytest.raises(MissingWeatherError, match=r"GFS for 2024-06-03 00 UTC: .* is not there"):
        cycle(fiji)
    assert "An orbit could not be had" in str(read_facts(fiji.output.products / "latest")["notes"])


def test_a_wider_domain_uses_none_of_the_old_crops_and_no_replay_starts_in_an_outage(
    fiji, services, tmp_path
):
    path, blended = tmp_path / "config.toml", {"url": f"{services.url}/blended"}
    text = path.read_text()
    base = {"end": date(2024, 6, 1), "sources.tropomi": None, "sources.blended": blended}
    cycle(rewrite(path, text, base | {"domain.bbox": [176, -21, -177, -15]}))
    wider = rewrite(path, text, base)
    services.fail("/blended", Reply(503))
    with pytest.raises(OperatingError, match="source blended failed"):
        cycle(wider, redo_from=wider.start)
    services.faults.clear()
    cycle(wider, redo_from=wider.start)
    used = {
        one["sha256"]
        for one in read_facts(wider.output.products / "latest")["inputs"]
        if one["role"] == "tropomi_ch4"
    }
    assert versions(wider) == ["01/v1 provisional", "01/v2 provisional"]
    assert used <= set(checksums(wider.downloads_of("blended")).values())


def test_a_long_pause_that_a_service_asks_for_outlasts_the_pass(fiji, services, tmp_path):
    services.fail("/edgar", Reply(429, headers={"Retry-After": "7200"}))
    with pytest.raises(OperatingError, match="answered 429"):
        cycle(fiji)
    result = command("check", "--online", cwd=tmp_path)
    assert (result.returncode, len(services.asked("/edgar"))) == (1, 1)
    assert "These sources failed: edgar." in result.stderr
