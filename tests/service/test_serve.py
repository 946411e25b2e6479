import json
import os
import signal
import socket
import subprocess
import sys
from datetime import UTC, datetime

import psutil
import pytest

from benchmarks.kills import play
from benchmarks.rig import eventually, serving
from fluxwatch.service.clock import Clock
from fluxwatch.service.supervisor import Supervisor
from tests.jobs.runs import command, day, run, versions

EAGER = {"service.wake_minutes": 0.02, "service.retry_seconds": 0.2}


def published(daemon):
    return [line["published"] for line in daemon.logged("published")]


def test_it_catches_up_tells_systemd_serves_past_the_end_and_takes_a_late_orbit(configure, folder):
    configure({"end": day(2), "service.wake_minutes": 1440})
    orbit = next((folder / "inputs/tropomi").glob("*____20240602T*"))
    away, address = orbit.rename(folder / orbit.name), f"fluxwatch-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{address}")
        systemd.settimeout(60)
        with serving(folder, NOTIFY_SOCKET=f"@{address}", WATCHDOG_USEC="1000000") as daemon:
            assert systemd.recv(999) == b"READY=1"
            assert published(daemon) == []
            heard = []
            while heard[-1:] != [b"STATUS=Up to date"]:
                heard.append(systemd.recv(999))
            assert b"WATCHDOG=1" in heard
            assert any(line.startswith(b"STATUS=Working") for line in heard)
            assert published(daemon) == ["2024-06-01/v1", "2024-06-02/v1"]
            assert [daemon.get(path).status_code for path in ("/healthz", "/readyz", "/")] == [
                200,
                200,
                404,
            ]
            assert "numpy" not in open_libraries(daemon)

            away.rename(orbit)
            daemon.process.send_signal(signal.SIGHUP)
            while systemd.recv(999) != b"STATUS=Up to date":
                pass
            daemon.process.terminate()
            assert daemon.process.wait(20) == 0
        while systemd.recv(999) != b"STOPPING=1":
            pass
    assert published(daemon)[2:] == ["2024-06-02/v2"]
    assert all({"event", "level", "timestamp", "day", "stage"} <= set(one) for one in daemon.lines)
    assert [(one["day"], one["stage"]) for one in daemon.logged("complete")] == [
        (f"2024-06-0{number}", "checkpoint") for number in (1, 2, 2)
    ]


def open_libraries(daemon):
    return " ".join(one.path for one in psutil.Process(daemon.process.pid).memory_maps())


def test_sigterm_during_a_day_ends_it_with_zero_and_leaves_no_child(configure, folder):
    settings = configure()
    with serving(folder) as daemon:
        eventually(lambda: daemon.logged("complete"))
        family = psutil.Process(daemon.process.pid).children(recursive=True)
        daemon.process.terminate()
        assert daemon.process.wait(20) == 0
    assert len(family) == 2
    eventually(lambda: not any(one.is_running() and one.status() != "zombie" for one in family))
    assert len(versions(settings)) < 10
    assert not daemon.logged("fault")


def test_killing_run_leaves_no_orphan_with_the_lock(configure, folder):
    settings = configure()
    with subprocess.Popen([sys.executable, "-m", "fluxwatch", "run"], cwd=folder) as process:
        eventually(lambda: versions(settings))
        family = psutil.Process(process.pid).children(recursive=True)
        for member in family:
            member.suspend()  # as good as hung: only the kernel can end it now
        process.kill()
    eventually(lambda: not any(one.is_running() and one.status() != "zombie" for one in family), 10)
    assert run(settings, 10).parent.name == "2024-06-10"


def test_after_three_days_stopped_it_publishes_those_three_in_order(configure):
    settings, now = configure({"filter.lag_days": 5}), [0.0]

    def start_on(number):
        now[0], lines = datetime(2024, 6, number, 6, tzinfo=UTC).timestamp(), []
        clock = Clock(wall=lambda: now[0], steady=lambda: now[0])
        with Supervisor(settings, clock, listener=lines.append) as supervisor:
            supervisor.wake()
            while not supervisor.is_idle:
                supervisor.step(0.1)
        return [line["published"] for line in lines if "published" in line]

    assert start_on(2) == ["2024-06-01/v1"]
    assert start_on(5) == ["2024-06-02/v1", "2024-06-03/v1", "2024-06-04/v1"]


def test_kills_change_nothing(demo_folder, tmp_path):
    """The short form of ``python -m benchmarks kills``."""
    _, unbroken = play(demo_folder, tmp_path / "a", days=4, kills=0, seed=0)
    kills, broken = play(demo_folder, tmp_path / "b", days=4, kills=4, seed=1)
    assert kills.total() >= 4
    assert broken == unbroken
    assert broken["half_published"] == 0
    assert {row[-1] for row in broken["outbox"]} == {"delivered"}
    assert len(broken["told"]) == len(broken["products"]) > 4


def test_a_stage_without_progress_is_killed_and_tried_again(configure, folder):
    configure(EAGER | {"end": day(1), "service.stage_minutes": 0.15})
    with serving(folder) as daemon:
        (child,) = eventually(psutil.Process(daemon.process.pid).children)
        child.suspend()
        eventually(lambda: published(daemon))
        assert daemon.logged("fault")[0]["fault"] == "timeout"
        assert eventually(lambda: daemon.metric("incidents_total", fault="timeout")) >= 1


def test_status_shows_days_versions_inputs_and_failures(configure, folder):
    configure()
    before = json.loads(command("status", "--json", cwd=folder).stdout)
    assert (before["last_complete"], before["backlog"]) == (None, 10)
    assert not (folder / "state").exists()

    (folder / "inputs/weather/era5_levels_2024-06-05.nc").write_text("[red]")
    assert command("run", cwd=folder).returncode == 1
    facts = json.loads(command("status", "--json", cwd=folder).stdout)
    assert (facts["last_complete"], facts["overdue"]) == ("2024-06-03", 7)
    assert [(one["version"], one["status"]) for one in facts["days"]] == [
        (2, "final"),
        (1, "provisional"),
        (1, "provisional"),
    ]
    assert {one["role"] for one in facts["days"][0]["inputs"]} >= {"weather", "tropomi_ch4"}
    assert {one["fault"] for one in facts["failures"]} == {"bad_file", "input"}
    text = command("status", cwd=folder, env=os.environ | {"COLUMNS": "200"}).stdout
    for part in ("FAILED (input)", "era5_levels_2024-06-05.nc", "provisional", "withheld"):
        assert part in text


@pytest.mark.parametrize("address", ["9847", "127.0.0.1:http", ":1"])
def test_a_wrong_address_is_a_usage_error(configure, folder, address):
    configure()
    result = command("serve", "--listen", address, cwd=folder)
    assert (result.returncode, "HOST:PORT" in result.stderr) == (2, True)


def test_commands_work_beside_the_service_but_not_with_other_settings(configure, folder):
    changes = EAGER | {"end": day(1), "delivery.share": {"kind": "folder", "path": "share"}}
    configure(changes)
    with serving(folder) as daemon:
        eventually(lambda: published(daemon))
        assert command("reprocess", "--from", day(1), cwd=folder).returncode == 0
        eventually(lambda: len(daemon.logged("delivered")) == 2)
        configure(changes | {"filter.relaxation": 0.3})
        refused = command("reprocess", "--from", day(1), cwd=folder)
    assert (refused.returncode, "Restart it first" in refused.stderr) == (2, True)
    assert daemon.logged("fault") == []
