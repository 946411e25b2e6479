import json
import subprocess
import sys

import pytest

from tests.jobs.runs import command


def test_a_demo_too_short_to_score_publishes_its_days_and_exits_cleanly(tmp_path):
    result = command("demo", tmp_path / "d", "--days", 2, "--json")
    assert result.returncode == 0, result.stderr
    scores = json.loads(result.stdout)["species"]["ch4"]
    assert scores == {
        "error_reduction": {"cell": None, "region": None},
        "coverage_90": None,
        "total_bias": None,
    }
    assert sorted(path.name for path in (tmp_path / "d/products").iterdir()) == [
        "2024-06-01",
        "2024-06-02",
        "collection.json",
        "latest",
    ]


def test_the_demo_does_not_overwrite_a_users_folder(tmp_path):
    (tmp_path / "config.toml").write_text("mine")
    result = command("demo", tmp_path)
    assert (result.returncode, (tmp_path / "config.toml").read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("part", "name"),
    [
        ("tropomi", "TROPOMI CH4"),
        ("weather", "ERA5"),
        ("inventory", "EDGAR"),
        ("boundary", "GEOS-Chem"),
        ("stations", "station table"),
    ],
)
def test_inspect_knows_each_of_the_demos_formats(demo_folder, part, name):
    result = command("inspect", min((demo_folder / "inputs" / part).iterdir()), "--json")
    facts = json.loads(result.stdout)
    assert (result.returncode, facts["format"]) == (0, name)
    assert facts["read"] == facts["kept"] + sum(facts["rejected"].values())
    assert facts["kept"] > 0
    assert ("total_tg_per_year" in facts) == (part == "inventory")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"\x00\xff" * 99, "unknown"), (b"\x89HDF\r\n\x1a\n", "damaged")],
)
def test_inspect_names_a_bad_file_and_its_cause(tmp_path, content, cause):
    (tmp_path / "[red]x.nc").write_bytes(content)
    result = command("inspect", tmp_path / "[red]x.nc", "--json")
    assert result.returncode == 1
    assert "[red]x.nc" in result.stderr
    assert cause in json.loads(result.stdout)["error"]


def test_wrong_settings_exit_with_two_and_a_failure_with_one(folder):
    assert command("run", "-c", folder / "absent.toml").returncode == 2
    (folder / "inputs/weather/era5_levels_2024-06-01.nc").unlink()
    result = command("run", cwd=folder)
    assert result.returncode == 1
    assert "2024-06-01 00:00 to 2024-06-01 23:00" in result.stderr
    assert "Traceback" not in result.stderr


def test_json_says_how_far_a_failed_run_came_and_that_usage_is_wrong(configure, folder):
    configure()
    (folder / "inputs/weather/era5_levels_2024-06-03.nc").unlink()
    facts = json.loads(command("run", "--json", cwd=folder).stdout)
    assert (facts["last_complete"], facts["days_run"]) == ("2024-06-01", 1)
    result = command("run", "--until", "2024-13-01", "--json")
    assert (result.returncode, list(json.loads(result.stdout))) == (2, ["error"])


def test_help_loads_nothing_scientific():
    check = "import sys, fluxwatch.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
