import shutil
from datetime import UTC, datetime

import netCDF4
import pandas as pd
import pytest
import xarray as xr
from structlog.testing import capture_logs

from benchmarks.rig import checksums
from fluxwatch.errors import FluxwatchError, SettingsError
from tests.jobs.runs import command, cycle, dataset, day, notes, run, versions


def orbit_of(folder, number):
    return next((folder / "inputs/tropomi").glob(f"*____{day(number):%Y%m%d}T*"))


def hold_back(*paths):
    """Take files out of the input folders, and return a function that brings them back."""
    held = {path: path.rename(path.parents[2] / path.name) for path in paths}
    return lambda: [away.rename(path) for path, away in held.items()]


def newest(settings, number):
    return max((settings.output.products / str(day(number))).glob("v*"))


def assert_same_arrays(one, other, days):
    for number in range(1, days + 1):
        for name in ("emissions", "members", "concentrations", "observations"):
            xr.testing.assert_equal(*(dataset(newest(s, number), name) for s in (one, other)))


def days_run(settings, **order):
    with capture_logs() as logs:
        cycle(settings, **order)
    return sum("complete" in line for line in logs)


def at(number, hour=6):
    return datetime(2024, 6, number, hour, tzinfo=UTC)


def test_late_orbits_make_one_replay_that_ends_as_if_they_had_been_on_time(configure, folder):
    on_time, late = configure(output="a"), configure(output="b")
    run(on_time, 6)
    arrive = hold_back(orbit_of(folder, 4), orbit_of(folder, 5))
    run(late, 6)
    before, old = checksums(late.output.products), set(versions(late))
    assert checksums(newest(late, 4))["members.nc"] != checksums(newest(on_time, 4))["members.nc"]
    arrive()
    assert days_run(late, until=day(6)) == 3
    assert_same_arrays(late, on_time, 6)
    del before["collection.json"]
    assert before.items() <= checksums(late.output.products).items()
    # The first day left the lag before the fourth, and is not touched.
    assert sorted(set(versions(late)) - old) == [
        "02/v3 final",
        "03/v3 final",
        "04/v3 final",
        "05/v2 provisional",
        "06/v2 provisional",
    ]
    assert days_run(late, until=day(6)) == 0


def test_a_better_version_of_an_orbit_replaces_the_one_used(configure, folder):
    run(revised := configure(output="a"), 2)
    orbit = orbit_of(folder, 2)
    better = shutil.copy(orbit, orbit.with_name(orbit.name.replace("OFFL", "RPRO")))
    with netCDF4.Dataset(better, "a") as file:
        file["PRODUCT/methane_mixing_ratio_bias_corrected"][:, :90] += 5
    assert days_run(revised, until=day(2)) == 1
    run(fresh := configure(output="b"), 2)
    assert_same_arrays(revised, fresh, 2)


def test_revised_weather_is_replayed(configure, folder):
    run(settings := configure(), 3)
    with netCDF4.Dataset(folder / "inputs/weather/era5_surface_2024-06-03.nc", "a") as file:
        file["blh"][12] *= 1.5
    assert days_run(settings, until=day(3)) == 1


def test_files_that_change_nothing_make_no_replay(configure, folder):
    tables = sorted((folder / "inputs/stations").iterdir())
    rows = [pd.read_csv(table) for table in tables]
    hold_back(*tables)
    growing = folder / "inputs/stations/all.csv"
    pd.concat(rows[:2]).to_csv(growing, index=False)
    run(settings := configure(), 2)
    pd.concat([*rows[:2], rows[2].assign(site="a new site with a long name")]).to_csv(
        growing, index=False
    )
    orbit = orbit_of(folder, 1)
    shutil.copy(orbit, orbit.with_name(orbit.name.replace("_020600_", "_020500_")))
    (folder / "inputs/weather/era5_levels_2024-06-01.nc").touch()
    assert days_run(settings, until=day(2)) == 0
    assert versions(settings) == ["01/v1 provisional", "02/v1 provisional"]


def test_a_table_of_the_last_days_does_not_take_away_the_earlier_ones(configure, folder):
    tables = sorted((folder / "inputs/stations").iterdir())
    rows = [pd.read_csv(table) for table in tables]
    run(whole := configure(output="a"), 3)
    hold_back(*tables)
    arrive, rolling = hold_back(orbit_of(folder, 1)), configure(output="b")
    for number in 1, 2, 3:
        pd.concat(rows[number - 1 : number + 1]).to_csv(folder / "inputs/stations/last.csv")
        run(rolling, number)
    arrive()
    run(rolling, 3)
    assert_same_arrays(rolling, whole, 3)


def test_a_replay_takes_from_the_archive_what_has_left_the_input_folders(configure, folder):
    on_time, late = configure(output="a"), configure(output="b")
    run(on_time, 3)
    arrive = hold_back(orbit_of(folder, 2))
    run(late, 3)
    for part in ("weather", "stations", "tropomi"):
        hold_back(*(folder / "inputs" / part).iterdir())
    assert days_run(late, until=day(3)) == 0
    arrive()
    run(late, 3)
    assert_same_arrays(late, on_time, 3)


def test_no_replay_starts_that_would_lose_data(configure, folder):
    arrive = hold_back(orbit_of(folder, 1))
    run(settings := configure(), 2)
    orbit_of(folder, 2).unlink()
    next((settings.output.state / "archive").glob("*/S5P*")).write_bytes(b"damaged")
    arrive()
    with capture_logs() as logs:
        run(settings, 3)
    assert sum("neither in the input folders nor in" in line["event"] for line in logs) == 1
    assert versions(settings)[:3] == ["01/v1 provisional", "01/v2 final", "02/v1 provisional"]
    with pytest.raises(FluxwatchError, match="--without-removed"):
        cycle(settings, redo_from=day(1))
    cycle(settings, redo_from=day(1), forget_removed=True)
    assert "no_orbit" in notes(newest(settings, 2))


def test_a_day_waits_for_each_source_until_its_deadline(configure, folder):
    settings = configure()
    hold_back(*(folder / "inputs/tropomi").iterdir(), *(folder / "inputs/stations").iterdir())
    assert cycle(settings, at(1, 23)) == ""
    assert "2024-06-01 is waiting. No tropomi_ch4" in cycle(settings, at(8, 23))
    assert "No stations" in cycle(configure({"observations.tropomi_ch4.wait_days": 0}), at(3, 23))
    assert versions(settings) == []
    assert "2024-06-02 is waiting" in cycle(settings, at(9, 0))
    assert {"no_orbit", "no_stations"} <= set(notes(newest(settings, 1)))


def test_missing_weather_is_waited_for_and_is_a_failure_only_when_overdue(configure, folder):
    hold_back(folder / "inputs/weather/era5_levels_2024-06-02.nc")
    assert "weather is missing" in cycle(configure(), at(8))
    with pytest.raises(FluxwatchError, match="weather is missing"):
        cycle(configure(), at(9))


def test_a_day_is_final_once_the_deadlines_of_its_lag_have_passed(configure):
    settings = configure({"end": day(3), "checkpoints.keep_days": 0, "checkpoints.keep_count": 2})
    cycle(settings, at(10, 23))
    assert versions(settings) == [f"0{number}/v1 provisional" for number in (1, 2, 3)]
    cycle(settings, at(11, 0))
    assert "01/v2 final" in versions(settings)
    cycle(settings, at(5))
    assert len(versions(settings)) == 4


@pytest.mark.parametrize(
    ("now", "keep_days", "oldest"), [(at(30), 0, 5), (at(30), 26, 4), (at(13), 0, 4)]
)
def test_retention_keeps_just_what_a_replay_needs(configure, folder, now, keep_days, oldest):
    """By count, by age, and for the days that are not final."""
    keep = {"checkpoints.keep_count": 3, "checkpoints.keep_days": keep_days, "end": day(7)}
    on_time, late = configure(keep, "a"), configure(keep, "b")
    too_late = hold_back(orbit_of(folder, oldest - 1))
    cycle(on_time, now)
    arrive = hold_back(orbit_of(folder, oldest))
    cycle(late, now)
    kept = late.output.state / "checkpoints"
    assert min(kept.iterdir()).name == str(day(oldest - 2))
    assert min(kept.glob("*/state.nc")).parent.name == str(day(oldest - 1))
    tables = sorted(path.name for path in late.output.state.glob("archive/*/*.csv"))
    assert tables == [f"synthetic_towers_{day(number)}.csv" for number in range(oldest, 8)]
    arrive()
    too_late()
    with capture_logs() as logs:
        cycle(late, now)
    assert [line.get("fault") for line in logs].count("too_late") == 1
    assert_same_arrays(late, on_time, 7)


def test_reprocess_publishes_new_versions_under_the_present_settings(configure, folder):
    run(configure(), 3)
    settings = configure({"observations.stations.files": []})
    result = command("reprocess", "--from", "2024-06-02", cwd=folder)
    assert result.returncode == 0, result.stderr
    assert versions(settings) == [
        "01/v1 provisional",
        "01/v2 final",
        "01/v3 final",
        "02/v1 provisional",
        "02/v2 provisional",
        "03/v1 provisional",
        "03/v2 provisional",
    ]
    assert "stations" not in dataset(newest(settings, 2), "observations").dataset
    cycle(settings, redo_from=day(3))
    assert newest(settings, 3).name == "v3"


def test_reprocess_from_the_start_allows_settings_that_fit_no_checkpoint(configure):
    run(configure(output="a"), 2)
    changed = configure({"filter.members": 13}, "a")
    with pytest.raises(SettingsError, match=r"filter\.members.*reprocess --from 2024-06-01"):
        cycle(changed, redo_from=day(2))
    cycle(changed, redo_from=day(1))
    run(fresh := configure({"filter.members": 13}, "b"), 2)
    assert_same_arrays(changed, fresh, 2)


@pytest.mark.parametrize(("number", "message"), [(2, "from 2024-06-04 or"), (6, "not run yet")])
def test_reprocess_refuses_a_day_that_it_cannot_start_from(configure, number, message):
    run(settings := configure({"checkpoints.keep_count": 2}), 5)
    with pytest.raises(SettingsError, match=message):
        cycle(settings, redo_from=day(number))
    assert days_run(settings, until=day(5)) == 0


def raise_values(path, ppb=15):
    rows = pd.read_csv(path)
    rows.assign(value=rows.value + ppb * (rows.site < "tower-09")).to_csv(path, index=False)


def table_of(folder, number, part="stations"):
    return folder / f"inputs/{part}/synthetic_towers_{day(number)}.csv"


def test_withdrawing_observations_keeps_the_archived_weather(configure, folder):
    run(settings := configure(), 2)
    hold_back(*(folder / "inputs/weather").iterdir(), table_of(folder, 2))
    cycle(settings, redo_from=day(1), forget_removed=True)
    assert "no_stations" in notes(newest(settings, 2))


def test_a_folder_can_be_moved_and_its_files_still_be_corrected(configure, folder):
    run(configure(output="a"), 2)
    (folder / "inputs/stations").rename(folder / "inputs/ground")
    moved = {"observations.stations.files": "inputs/ground"}
    revised = configure(moved, "a")
    assert days_run(revised, until=day(2)) == 0
    raise_values(table_of(folder, 2, "ground"))
    assert days_run(revised, until=day(2)) == 1
    run(fresh := configure(moved, "b"), 2)
    assert_same_arrays(revised, fresh, 2)


def test_trimming_old_rows_withdraws_nothing_but_removing_a_site_does(configure, folder):
    rows = pd.concat([pd.read_csv(table_of(folder, number)) for number in (1, 2)])
    hold_back(*(folder / "inputs/stations").iterdir())
    rows.to_csv(path := folder / "inputs/stations/all.csv")
    run(settings := configure(), 2)
    (rows := rows[rows.time > "2024-06-02T09"]).to_csv(path)
    assert days_run(settings, until=day(2)) == 0
    rows[rows.site != "tower-02"].to_csv(path)
    assert days_run(settings, until=day(2)) == 1
    seen = dataset(newest(settings, 2), "observations")
    assert set(seen.time.dt.hour.values[seen.site == "tower-02"]) <= {7, 8, 9}


def test_weather_that_is_replaced_by_fewer_hours_is_completed_from_the_archive(configure, folder):
    run(settings := configure(), 1)
    path = folder / "inputs/weather/era5_surface_2024-06-01.nc"
    xr.load_dataset(path).isel(valid_time=[0, 1, 23]).to_netcdf(path)
    cycle(settings, redo_from=day(1))
    sums = (checksums(settings.output.products / f"2024-06-01/v{n}") for n in (1, 2))
    assert len({one["members.nc"] for one in sums}) == 1


def test_a_changed_setting_does_not_make_old_files_look_new(configure, folder):
    run(configure(), 2)
    table_of(folder, 1).touch()
    assert days_run(configure({"observations.stations.withhold": 0.4}), until=day(2)) == 0


def test_a_revision_is_not_lost_to_a_fault_that_passes(configure, folder):
    run(settings := configure(), 1)
    orbit = orbit_of(folder, 1)
    stray = shutil.copy2(orbit, orbit.with_name(orbit.name.replace("OFFL", "BLND")))
    raise_values(table_of(folder, 1))
    assert days_run(settings, until=day(1)) == 0
    stray.unlink()
    assert days_run(settings, until=day(1)) == 1


def test_revisions_that_cannot_be_replayed_are_reported_and_stop_nothing(configure, folder):
    run(settings := configure({"checkpoints.keep_count": 2}), 4)
    (settings.output.state / "checkpoints/2024-06-02/state.nc").write_bytes(b"")
    for number in 1, 3:  # behind the horizon, and after a damaged checkpoint
        raise_values(table_of(folder, number))
    table_of(folder, 2).touch()
    with capture_logs() as logs:
        run(settings, 5)
    behind, damaged = (line["event"] for line in logs if line.get("fault") == "too_late")
    assert "1 new or changed file(s), such as synthetic_towers_2024-06-01.csv" in behind
    assert "state.nc is missing or damaged" in damaged
    assert sum("complete" in line for line in logs) == 1


def test_a_day_can_wait_for_its_boundary_file(configure, folder):
    hold_back(*sorted((folder / "inputs/boundary").iterdir())[1:])
    assert "No ch4_boundary" in cycle(configure({"species.ch4.boundary_wait_days": 3}), at(4))


def test_the_start_can_be_moved_past_the_last_day(configure):
    run(configure(), 1)
    cycle(settings := configure({"start": day(3)}), redo_from=day(3))
    assert run(settings, 1).parent.name == "2024-06-03"


def test_a_table_that_needed_a_setting_is_taken_in_once_that_is_made(configure, folder):
    rows = pd.read_csv(table_of(folder, 1))
    rows = rows.assign(site=rows.site + "b", time=rows.time.str.rstrip("Z"))
    rows.to_csv(folder / "inputs/stations/local.csv")
    run(configure(), 1)
    assert days_run(configure({"observations.stations.time_zone": "UTC"}), until=day(1)) == 1


def test_removed_corrections_and_rows_beside_one_stale_row_still_count(configure, folder):
    stations, rows = folder / "inputs/stations", pd.read_csv(table_of(folder, 1))
    rows[rows.site == "tower-03"].assign(value=2100).to_csv(stations / "z.csv")
    stale = rows[:1].assign(time="2024-05-01T00:00Z")
    pd.concat([stale, pd.read_csv(table_of(folder, 2))]).to_csv(table_of(folder, 2))
    run(on_time := configure(output="a"), 2)
    arrive = hold_back(orbit_of(folder, 1))
    run(late := configure(output="b"), 2)
    (stations / "z.csv").unlink()
    pd.concat([stale, pd.read_csv(table_of(folder, 3))]).to_csv(table_of(folder, 2))
    arrive()
    run(late, 2)
    assert_same_arrays(late, on_time, 2)
