import shutil
from dataclasses import replace

import netCDF4
import numpy as np
import pandas as pd
import pytest

from benchmarks.rig import checksums
from fluxwatch.core.grid import Grid
from fluxwatch.core.selection import withheld
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import FluxwatchError, InputError, SettingsError
from fluxwatch.products.published import read_facts
from fluxwatch.synthetic.formats.edgar import write_edgar
from fluxwatch.synthetic.instruments import Overpass
from fluxwatch.synthetic.world import START, World
from tests.jobs.runs import cf_findings, dataset, notes, run, table

NOTHING = {"observations.tropomi_ch4.files": [], "observations.stations.files": []}


def first_orbit(folder):
    return next((folder / "inputs/tropomi").glob("*____20240601T*"))


def edit_stations(folder, change):
    path = folder / "inputs/stations/synthetic_towers_2024-06-01.csv"
    change(pd.read_csv(path)).to_csv(path, index=False)


def test_days_without_observations_advance_and_return_the_inventory(configure, tmp_path):
    product = run(configure(NOTHING), 3)
    assert {"no_observations", "mostly_inventory"} <= set(notes(product))
    assert "all_rejected" not in notes(product)
    maps, totals = dataset(product, "emissions"), table(product)
    np.testing.assert_allclose(maps.ch4_posterior, maps.ch4_prior, rtol=1e-5, atol=1e-17)
    assert totals.error_reduction.max() < 1e-5
    assert set(totals.decided_by) == {"inventory"}
    assert cf_findings(product / "observations.nc", tmp_path / "report") == ""


def test_a_day_whose_observations_are_all_rejected_advances(configure):
    product = run(
        configure({"observations.stations.files": [], "observations.tropomi_ch4.min_albedo": 1}), 1
    )
    assert {"no_observations", "all_rejected"} <= set(notes(product))
    (orbit,) = (entry for entry in read_facts(product)["inputs"] if entry["role"] == "tropomi_ch4")
    assert orbit["kept"] == 0
    assert orbit["rejected"]["low_albedo"] > 100


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda _: b"", lambda _: b"<html>"]
)
def test_a_bad_orbit_is_named_and_does_not_stop_the_day(configure, folder, damage):
    orbit = first_orbit(folder)
    orbit.write_bytes(damage(orbit.read_bytes()))
    product = run(configure(), 1)
    assert orbit.name in notes(product)["unreadable_file"]
    assert [
        entry["name"] for entry in read_facts(product)["inputs"] if entry["fate"] == "unreadable"
    ] == [orbit.name]
    assert read_facts(product)["observations"]["assimilated"] > 50


def test_a_table_with_an_unknown_unit_is_left_out_by_name(configure, folder):
    edit_stations(folder, lambda rows: rows.assign(unit="ug/m3"))
    product = run(configure(), 1)
    assert "ug/m3" in notes(product)["unreadable_file"]
    assert "stations" not in dataset(product, "observations").dataset


def test_every_row_of_a_station_table_is_accounted_for(configure, folder):
    def spoil(rows):
        rows.loc[0, "value"], rows.loc[1, "lon"], rows.loc[2, "duration"] = np.nan, 0.0, 86_400
        used = ~withheld(rows.site.to_numpy(str), 0.2, seed=100)
        rows.loc[(used & rows.time.str.contains("T09")).idxmax(), "value"] = 9000
        return rows

    edit_stations(folder, spoil)
    facts = read_facts(run(configure({"observations.tropomi_ch4.files": []}), 1))
    (entry,) = (entry for entry in facts["inputs"] if entry["role"] == "stations")
    counts = facts["observations"]
    assert entry["rejected"] == {"no_value": 1}
    assert entry["kept"] + 1 == sum(counts.values())
    assert (counts["outside_domain"], counts["longer_than_a_window"], counts["outlier"]) == (
        1,
        1,
        1,
    )


def test_withheld_sites_have_no_effect(configure, folder):
    first = run(configure(output="a"), 1)
    seen = dataset(first, "observations")
    held_out = set(seen.site.values[seen.fate == 1])
    assert held_out
    edit_stations(
        folder, lambda rows: rows.assign(value=rows.value + 20 * rows.site.isin(held_out))
    )
    assert checksums(run(configure(output="b"), 1))["members.nc"] == checksums(first)["members.nc"]


def test_an_older_version_of_an_orbit_changes_nothing_and_is_recorded(configure, folder):
    alone, orbit = run(configure(output="a"), 1), first_orbit(folder)
    older = shutil.copy(orbit, orbit.with_name(orbit.name.replace("_020600_", "_020500_")))
    both = run(configure(output="b"), 1)
    assert checksums(both)["members.nc"] == checksums(alone)["members.nc"]
    (entry,) = (entry for entry in read_facts(both)["inputs"] if entry["fate"] == "superseded")
    assert (entry["name"], entry["detail"]) == (older.name, orbit.name)


def test_an_orbit_across_two_days_is_used_exactly_once(configure, folder):
    shutil.rmtree(folder / "inputs/tropomi")
    (folder / "inputs/tropomi").mkdir()
    day = Window.of_day(START)
    overpass = Overpass.on(World(100), day)
    late = replace(overpass, times=overpass.times - overpass.times[90] + day.start + 24 * HOUR)
    late.write(folder / "inputs/tropomi", np.full(late.clear.sum(), 1.88e-6))
    settings = configure({"observations.stations.files": []})
    pixels = [dataset(run(settings, days), "observations")["count"].sum().item() for days in (1, 2)]
    assert min(pixels) > 0
    assert sum(pixels) == pytest.approx(late.clear.sum(), rel=1e-5)


@pytest.mark.parametrize("cut", [False, True])
def test_missing_weather_stops_before_any_change_and_names_the_hours(configure, folder, cut):
    settings, path = configure(), folder / "inputs/weather/era5_surface_2024-06-03.nc"
    run(settings, 1)
    before = checksums(settings.output.state / "checkpoints"), checksums(settings.output.products)
    path.write_bytes(path.read_bytes()[:5000]) if cut else path.unlink()
    with pytest.raises(
        FluxwatchError, match=r"missing for 2024-06-03 00:00 UTC.*surface pressure"
    ) as error:
        run(settings, 3)
    assert (path.name in str(error.value)) == cut
    assert (
        checksums(settings.output.state / "checkpoints"),
        checksums(settings.output.products),
    ) == before


@pytest.mark.parametrize("east", [66, 80], ids=["by its edge", "by missing values"])
def test_an_inventory_that_stops_short_is_reported(configure, folder, east):
    grid = Grid.from_box(55, 35, east, 55, 0.5)
    flux = np.where(grid.centres[0] < 66, 1e-10, np.nan)
    write_edgar(folder / "west", sector="ENF", year=2024, grid=grid, flux=flux)
    product = run(configure({"species.ch4.inventory": "west"}), 1)
    assert "50%" in notes(product)["partial_inventory"]
    assert table(product).inventory_coverage.xs("all", level="sector")[
        ["domain", "A1", "A4"]
    ].tolist() == [0.5, 1, 0]


def test_an_inventory_of_another_place_is_refused(configure, folder):
    far = Grid.from_box(0, 0, 5, 5, 0.5)
    write_edgar(folder / "far", sector="ENF", year=2024, grid=far, flux=np.full(far.shape, 1e-10))
    with pytest.raises(InputError, match="no source inside the domain"):
        run(configure({"species.ch4.inventory": "far"}), 1)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("species.ch4.inventory", "absent/*.nc", "species.ch4.inventory"),
        ("species.ch4.boundary", "absent", "species.ch4.boundary"),
        ("species.ch4.sectors", {"coal": {}}, "pro_coal"),
    ],
)
def test_settings_that_name_what_is_not_there_are_refused(configure, key, value, message):
    with pytest.raises(SettingsError, match=message):
        run(configure({key: value}), 1)


def test_however_wrong_a_constant_inflow_is_the_estimate_is_the_same(configure):
    totals = []
    for ppb in (1500, 1900, 2300):
        changes = {"species.ch4.boundary": [], "species.ch4.background_ppb": ppb}
        product = run(configure(changes, output=str(ppb)), 1)
        assert "constant_inflow" in notes(product)
        assert (dataset(product, "observations").fate == 2).mean() < 0.02
        totals.append(table(product).posterior["domain", "all"])
    assert np.ptp(totals) < 0.03 * totals[1]


def test_a_jump_in_the_inflow_does_not_lock_the_observations_out(configure, folder):
    with netCDF4.Dataset(next((folder / "inputs/boundary").glob("*20240602*")), "a") as file:
        file["SpeciesBC_CH4"][:] -= 300e-9
    shutil.rmtree(folder / "inputs/tropomi")
    for later in sorted((folder / "inputs/boundary").iterdir())[2:]:
        later.unlink()
    assert (dataset(run(configure(), 8), "observations").fate == 2).mean() < 0.3


def test_a_large_release_is_reported_and_not_taken_for_background(configure, folder):
    site = "tower-01"
    edit_stations(folder, lambda rows: rows.assign(value=rows.value + 800 * (rows.site == site)))
    product = run(configure({"observations.stations.withhold": 0}), 1)
    assert f"at {site}." in notes(product)["outliers"]


def test_a_day_of_fill_values_in_a_longer_table_is_counted_and_marked(configure, folder):
    second = folder / "inputs/stations/synthetic_towers_2024-06-02.csv"
    fills = pd.read_csv(second).assign(value=-999)
    second.unlink()
    edit_stations(folder, lambda rows: pd.concat([rows, fills]))
    settings = configure({"observations.tropomi_ch4.files": []})
    assert "no_value" not in read_facts(run(settings, 1))["observations"]
    assert f"{len(fills)} no_value" in notes(run(settings, 2))["all_rejected"]


def test_times_without_a_zone_stop_a_run_only_if_all_tables_have_them(configure, folder):
    edit_stations(folder, lambda rows: rows.assign(time=rows.time.str.rstrip("Z")))
    assert "time_zone" in notes(run(configure(output="a"), 1))["unreadable_file"]
    with pytest.raises(SettingsError, match="time_zone"):
        run(configure({"observations.stations.files": "inputs/stations/*06-01.csv"}), 1)


def test_a_damaged_newer_version_of_an_orbit_leaves_the_older_in_use(configure, folder):
    orbit = first_orbit(folder)
    orbit.with_name(orbit.name.replace("_020600_", "_020700_")).write_bytes(b"cut")
    inputs = read_facts(run(configure(), 1))["inputs"]
    assert [one["fate"] for one in inputs if one["role"] == "tropomi_ch4"] == ["used", "unreadable"]


def test_the_blended_product_cannot_follow_the_operational_one(configure, folder):
    run(configure(), 1)
    orbit = next((folder / "inputs/tropomi").glob("*____20240602T*"))
    blended = shutil.copy2(orbit, orbit.with_name(orbit.name.replace("OFFL", "BLND")))
    with pytest.raises(SettingsError, match="must not be mixed"):
        run(configure(), 2)
    orbit.unlink()
    assert blended.exists()
    with pytest.raises(SettingsError, match="is now blended"):
        run(configure(), 2)


def test_the_constant_bias_stays_zero_until_a_station_is_used(configure):
    without, beside = (
        dataset(
            run(configure({"observations.stations.withhold": share}, f"s{share}"), 1),
            "concentrations",
        )
        for share in (1, 0)
    )
    assert without.ch4_constant_term.item() == 0 != beside.ch4_constant_term.item()


def test_notes_beside_the_data_are_no_inputs(configure, folder):
    for part in ("inventory", "tropomi", "stations"):
        (folder / "inputs" / part / "README.txt").write_text("Where these came from")
    assert "unreadable_file" not in notes(run(configure(), 1))
