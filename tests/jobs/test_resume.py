import os
import shutil
import signal
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from structlog.testing import capture_logs

from benchmarks.rig import checksums
from fluxwatch.errors import FluxwatchError, SettingsError
from fluxwatch.jobs import assimilate
from fluxwatch.processes import caught
from fluxwatch.state.ledger.days import Days
from fluxwatch.state.ledger.products import Products
from fluxwatch.state.lock import only_one
from tests.jobs.runs import command, cycle, day, notes, run, table, versions


def test_ten_days_on_two_threads_equal_five_plus_five_on_one(configure, folder, tmp_path):
    configure({"domain.cell_degrees": 0.5, "filter.members": 50, "filter.lag_days": 5})
    other = shutil.copytree(folder, tmp_path / "other")
    for where, threads, until in (folder, 2, "10"), (other, 1, "05"), (other, 1, "10"):
        environment = os.environ | {
            "NUMBA_NUM_THREADS": str(threads),
            "OPENBLAS_NUM_THREADS": str(threads),
        }
        result = command("run", "--until", f"2024-06-{until}", cwd=where, env=environment)
        assert result.returncode == 0, result.stderr
    assert len(list((folder / "products").glob("2024-*"))) == 10
    for part in ("products", "state/checkpoints"):
        assert checksums(folder / part) == checksums(other / part)


@pytest.mark.parametrize(
    ("owner", "name"),
    [(assimilate.DayRun, "save"), (Days, "complete"), (Products, "add")],
    ids=lambda x: getattr(x, "__name__", x),
)
def test_a_stop_on_the_second_day_changes_nothing(configure, monkeypatch, owner, name):
    unbroken, broken = configure(output="a"), configure(output="b")
    run(unbroken, 3)
    run(broken, 1)

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, stop)
        with pytest.raises(KeyboardInterrupt):
            run(broken, 3)
    run(broken, 3)
    assert checksums(broken.output.products) == checksums(unbroken.output.products)


def test_a_second_run_changes_nothing(configure):
    settings = configure()
    run(settings, 2)
    before = checksums(settings.output.products)
    run(settings, 2)
    assert checksums(settings.output.products) == before


def test_a_new_run_leaves_an_old_runs_products_as_they_are(configure):
    first = run(configure(), 1)
    before = checksums(first)
    shutil.rmtree(configure().output.state)
    assert run(configure({"seed": 1}), 1).name == "v2"
    assert checksums(first) == before


def test_a_failure_to_publish_does_not_hold_back_the_next_day(configure):
    settings = configure()
    settings.output.products.write_text("in the way")
    with pytest.raises(FluxwatchError, match="publishing failed"):
        run(settings, 3)
    settings.output.products.unlink()
    run(settings, 1)
    assert versions(settings) == ["01/v1 final", "02/v1 provisional", "03/v1 provisional"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("filter.members", 13),
        ("domain.layers", 7),
        ("species.ch4.sectors", {"enf": {"group": "waste"}}),
    ],
)
def test_settings_that_no_longer_fit_the_checkpoint_are_named(configure, key, value):
    run(configure(), 1)
    with pytest.raises(SettingsError, match=key):
        run(configure({key: value}), 2)


def test_a_state_that_is_not_finite_is_never_saved(configure, monkeypatch):
    settings, run_window = configure(), assimilate.run_window
    run(settings, 1)
    before = checksums(settings.output.state / "checkpoints")

    def ruin(*arguments):
        ensemble, fits = run_window(*arguments)
        ensemble["ch4"].free_log_factors[:] = np.nan
        return ensemble, fits

    monkeypatch.setattr(assimilate, "run_window", ruin)
    with pytest.raises(FluxwatchError, match="no longer finite"):
        run(settings, 2)
    assert checksums(settings.output.state / "checkpoints") == before


def test_a_lost_ledger_does_not_undo_the_checkpoints(configure):
    settings = configure()
    run(settings, 2)
    (settings.output.state / "ledger.sqlite").write_bytes(b"")
    with pytest.raises(FluxwatchError, match="ledger does not know"):
        run(settings, 1)
    assert (settings.output.state / "checkpoints/2024-06-02/state.nc").exists()


def test_deleted_products_are_made_again_while_their_checkpoints_last(configure):
    settings = configure()
    run(settings, 1)
    shutil.rmtree(settings.output.products)
    assert (run(settings, 1) / "totals.csv").exists()


def test_a_lost_sector_is_noted(configure, folder):
    run(configure(), 1)
    next((folder / "inputs/inventory").glob("*PRO_GAS*")).unlink()
    assert "pro_gas" in notes(run(configure(), 2))["sectors_changed"]


def test_a_second_writer_is_turned_away(configure):
    settings = configure()
    with (
        only_one(settings.output.state, "writer"),
        pytest.raises(FluxwatchError, match="already working"),
    ):
        run(settings, 1)


def test_a_ledger_from_a_newer_release_is_refused(configure):
    settings = configure()
    run(settings, 1)
    with closing(sqlite3.connect(settings.output.state / "ledger.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(FluxwatchError, match="newer Fluxwatch"):
        run(settings, 2)


def test_other_changes_of_settings_are_noted(configure):
    run(configure(), 1)
    product = run(configure({"filter.relaxation": 0.5, "service.wake_minutes": 1}), 2)
    assert notes(product)["settings_changed"].endswith(": filter.relaxation.")


def stop_in_third_window(settings, monkeypatch):
    """Send this process SIGTERM during the second day; return the windows run from then on."""
    run(settings, 1)
    run_window, hours = assimilate.run_window, []

    def counted(state, window, *more):
        hours.append(window.start.item().hour)
        if len(hours) == 3:
            signal.raise_signal(signal.SIGTERM)
        return run_window(state, window, *more)

    monkeypatch.setattr(assimilate, "run_window", counted)
    with caught(signal.SIGTERM) as passed_on, pytest.raises(SystemExit):
        run(settings, 2)
    assert passed_on
    return hours


def test_a_stop_keeps_the_finished_windows_and_changes_no_result(configure, monkeypatch):
    unbroken, broken = configure(output="a"), configure(output="b")
    run(unbroken, 2)
    hours = stop_in_third_window(broken, monkeypatch)
    run(broken, 2)
    assert hours == [0, 6, 12, 18]
    assert checksums(broken.output.products) == checksums(unbroken.output.products)
    assert checksums(broken.output.state / "checkpoints") == checksums(
        unbroken.output.state / "checkpoints"
    )


def test_finished_windows_are_dropped_if_the_days_inputs_change(configure, folder, monkeypatch):
    hours = stop_in_third_window(configure(), monkeypatch)
    next((folder / "inputs/tropomi").glob("*____20240602T*")).unlink()
    run(configure(), 2)
    assert hours == [0, 6, 12, 0, 6, 12, 18]


def damage(settings, number, name="state.nc"):
    with (settings.output.state / f"checkpoints/{day(number)}/{name}").open("r+b") as stream:
        stream.seek(500)
        stream.write(b"\x7f" * 4)


@pytest.mark.parametrize(
    "damaged",
    [[(3, "state.nc")], [(3, "checkpoint.json"), (2, "state.nc")], [(2, "sources.nc")]],
    ids=["the newest", "the newest two", "one that is still to be published"],
)
def test_damaged_checkpoints_are_made_again_from_the_one_before(configure, damaged):
    unbroken, broken = configure(output="a"), configure(output="b")
    run(unbroken, 4)
    run(broken, 3)
    for number, name in damaged:
        damage(broken, number, name)
    with capture_logs() as logs:
        run(broken, 4)
    assert [line.get("fault") for line in logs].count("checkpoint_damaged") == len(damaged)
    assert checksums(broken.output.products) == checksums(unbroken.output.products)


def test_when_every_kept_checkpoint_is_damaged_the_way_out_is_named_and_works(configure):
    settings = configure({"checkpoints.keep_count": 2})
    run(settings, 4)
    for number in 2, 3, 4:
        damage(settings, number)
    with pytest.raises(FluxwatchError, match=r"backup.*reprocess --from 2024-06-01"):
        run(settings, 5)
    cycle(settings, redo_from=day(1))
    assert run(settings, 5).parent.name == "2024-06-05"


def test_a_backup_can_take_the_state_folders_place(configure, folder):
    unbroken = configure(output="a")
    run(unbroken, 5)
    settings = configure()
    run(settings, 2)
    assert command("backup", "copy", cwd=folder).returncode == 0
    assert command("backup", "copy", cwd=folder).returncode == 2
    run(settings, 4)
    shutil.rmtree(settings.output.state)
    (folder / "copy").rename(settings.output.state)
    run(settings, 5)
    assert checksums(settings.output.products) == checksums(unbroken.output.products)


def test_no_backup_is_made_of_damage(configure, folder):
    run(settings := configure(), 2)
    damage(settings, 1)
    result = command("backup", "copy", cwd=folder)
    assert (result.returncode, "2024-06-01 is damaged" in result.stderr) == (1, True)
    assert not list(folder.glob("*copy*"))


def test_after_a_restore_the_highest_version_is_the_current_one(configure, folder):
    run(settings := configure(), 1)
    shutil.copytree(settings.output.state, folder / "copy")
    cycle(configure({"filter.relaxation": 0.3}), redo_from=day(1))
    shutil.rmtree(settings.output.state)
    (folder / "copy").rename(settings.output.state)
    latest = run(settings, 1)
    assert latest.name == "v3"
    assert checksums(latest)["members.nc"] == checksums(latest.with_name("v1"))["members.nc"]


def test_a_damaged_manifest_or_a_stray_file_stops_nothing(configure):
    (run(settings := configure(), 1) / "manifest.json").write_text("")
    (settings.output.state / "archive/.DS_Store").touch()
    assert run(settings, 2).parent.name == "2024-06-02"
    assert (settings.output.products / "2024-06-01/v2/manifest.json").exists()


def test_keeping_fewer_days_makes_room_even_while_publishing_fails(configure):
    shutil.rmtree(run(configure(), 5))
    settings = configure({"checkpoints.keep_count": 2, "output.reserve_mb": 1e12})
    with pytest.raises(FluxwatchError, match="too full"):
        run(settings, 5)
    assert len(list(settings.output.state.glob("checkpoints/*/state.nc"))) == 3


def test_inflation_is_kept_in_the_checkpoint_and_may_be_turned_off(configure):
    inflated = {"filter.inflation.kind": "inverse-gamma"}
    unbroken, broken = configure(inflated, output="a"), configure(inflated, output="b")
    run(unbroken, 2)
    run(broken, 1)
    run(broken, 2)
    assert checksums(broken.output.products) == checksums(unbroken.output.products)
    plain = table(run(configure(output="c"), 2))
    assert not plain.equals(table(run(broken, 2)))
    assert "filter.inflation" in notes(run(configure(output="b"), 3))["settings_changed"]
