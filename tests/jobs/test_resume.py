import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from structlog.testing import capture_logs

from fluxwatch.errors import FluxwatchError, InputError, SettingsError
from fluxwatch.jobs import cycle
from fluxwatch.products.manifest import read_facts
from fluxwatch.state.ledger import Ledger
from fluxwatch.state.lock import only_writer
from tests.jobs.runs import checksums, command, notes, run


def test_ten_days_on_two_threads_equal_five_plus_five_on_one(folder, tmp_path):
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
    [(cycle, "save"), (Ledger, "complete"), (Ledger, "published")],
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
    assert cycle.run_cycle(settings, settings.start).days_run == []
    assert checksums(settings.output.products) == before


def test_a_new_run_leaves_an_old_runs_products_as_they_are(configure):
    first = run(configure(), 1)
    before = checksums(first)
    shutil.rmtree(configure().output.state)
    assert run(configure({"seed": 1}), 1).name == "v2"
    assert checksums(first) == before


def test_only_the_checkpoints_of_the_lag_are_kept(configure):
    settings = configure()
    run(settings, 5)
    assert sorted(path.name for path in (settings.output.state / "checkpoints").iterdir()) == [
        "2024-06-04",
        "2024-06-05",
    ]


def test_a_failure_to_publish_does_not_hold_back_the_next_day(configure):
    settings = configure()
    settings.output.products.write_text("in the way")
    with pytest.raises(FluxwatchError, match="publishing failed"):
        run(settings, 3)
    settings.output.products.unlink()
    outcome = cycle.run_cycle(settings, settings.start)
    assert [product.status for product in outcome.published] == [
        "final",
        "provisional",
        "provisional",
    ]
    assert read_facts(settings.output.products / "2024-06-02/v1")["observed_until"] == "2024-06-03"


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


def test_a_damaged_checkpoint_is_refused(configure):
    settings = configure()
    run(settings, 1)
    with (settings.output.state / "checkpoints/2024-06-01/state.nc").open("r+b") as stream:
        stream.seek(50_000)
        stream.write(b"\x7f" * 4)
    with pytest.raises(InputError, match=r"state\.nc.*damaged"):
        run(settings, 2)


def test_a_state_that_is_not_finite_is_never_saved(configure, monkeypatch):
    settings, assimilate = configure(), cycle.assimilate
    run(settings, 1)
    before = checksums(settings.output.state / "checkpoints")

    def ruin(*arguments):
        state, fit = assimilate(*arguments)
        return replace(state, edge_offsets=state.edge_offsets * np.nan), fit

    monkeypatch.setattr(cycle, "assimilate", ruin)
    with pytest.raises(FluxwatchError, match="no longer finite"):
        run(settings, 2)
    assert checksums(settings.output.state / "checkpoints") == before


def test_a_day_that_cannot_become_final_does_not_hold_back_the_others(configure):
    settings = configure()
    run(settings, 2)
    (settings.output.state / "checkpoints/2024-06-01/sources.nc").write_bytes(b"")
    with pytest.raises(FluxwatchError, match=r"2024-06-01: .*sources\.nc"):
        run(settings, 4)
    assert read_facts(settings.output.products / "2024-06-02/v2")["status"] == "final"


def test_a_lost_ledger_does_not_undo_the_checkpoints(configure):
    settings = configure()
    run(settings, 2)
    (settings.output.state / "ledger.sqlite").write_bytes(b"")
    with pytest.raises(InputError, match="ledger does not know"):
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


def test_a_recent_day_waits_for_its_orbits_and_a_late_one_is_reported(configure, folder):
    settings, orbits = configure(), folder / "inputs/tropomi"
    orbits.rename(folder / "elsewhere")
    assert cycle.run_cycle(settings, settings.start, wait_from=settings.start).days_run == []
    assert "no_orbit" in notes(run(settings, 1))
    (folder / "elsewhere").rename(orbits)
    with capture_logs() as logs:
        outcome = cycle.run_cycle(settings, settings.start + timedelta(1), wait_from=settings.start)
    assert len(outcome.days_run) == 1
    assert sum("came after its day had run" in line["event"] for line in logs) == 1


def test_a_second_writer_is_turned_away(configure):
    settings = configure()
    with only_writer(settings.output.state), pytest.raises(FluxwatchError, match="already working"):
        run(settings, 1)


def test_a_ledger_from_a_newer_release_is_refused(configure):
    settings = configure()
    run(settings, 1)
    with closing(sqlite3.connect(settings.output.state / "ledger.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(FluxwatchError, match="newer Fluxwatch"):
        run(settings, 2)
