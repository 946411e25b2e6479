"""Each fault gives one message and a metric, damages nothing, and passes once it is mended."""

import os
import signal
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager

import psutil
import pytest
import requests
from structlog.testing import capture_logs

from benchmarks.rig import checksums, eventually, serving
from fluxwatch.errors import FluxwatchError, OperatingError
from fluxwatch.service import daemon as service
from fluxwatch.service.clock import Clock
from fluxwatch.service.task import Task
from tests.jobs.runs import command, day, run, versions

EAGER = {"service.wake_minutes": 0.02, "service.retry_seconds": 0.2, "end": day(2)}
# Root may write anywhere, unless it gives that right up.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def settings(configure):
    """A run that has done one day of two."""
    settings = configure(EAGER)
    run(settings, 1)
    return settings


def assert_told_once(daemon, fault, words):
    """Wait for the fault to strike twice."""
    eventually(lambda: daemon.logged("fault"))
    me = psutil.Process(daemon.process.pid)
    first = set(eventually(me.children))
    eventually(lambda: set(me.children()) - first)
    (line,) = daemon.logged("fault")
    assert (line["fault"], line["level"]) == (fault, "error")
    assert words in line["event"]
    assert daemon.metric("fault", fault=fault) == 1
    assert (daemon.get("/healthz").status_code, daemon.get("/readyz").text) == (200, f"{fault}\n")
    assert not daemon.logged("raw")


def assert_recovers(daemon, settings):
    eventually(lambda: daemon.get("/readyz").ok)
    assert versions(settings) == ["01/v1 provisional", "02/v1 provisional"]
    assert 'fluxwatch_fault{fault="disk_full"} 0.0' in daemon.get("/metrics").text


def test_too_little_room_is_noticed_before_anything_is_written(settings, configure):
    before = checksums(settings.output.state / "checkpoints")
    with pytest.raises(OperatingError, match="too full") as error:
        run(configure({"output.reserve_mb": 1e12}), 2)
    assert error.value.fault == "disk_full"
    assert checksums(settings.output.state / "checkpoints") == before


@pytest.mark.services
def test_a_disk_that_really_is_full(settings, folder):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this user cannot make a small disk in a mount namespace")
    (folder / "state").rename(folder / "saved")
    script = (
        "mkdir state && mount -t tmpfs -o size=150m disk state && cp -a saved/. state && "
        '{ cat /dev/zero > state/filler 2> /dev/null; exec "$@"; }'
    )
    with serving(folder, through=["unshare", "-rm", "sh", "-c", script, "sh"]) as daemon:
        assert_told_once(daemon, "disk_full", "full")
        assert daemon.metric("disk_free_bytes", folder="state") == 0
        os.truncate(f"/proc/{daemon.process.pid}/cwd/state/filler", 0)
        assert_recovers(daemon, settings)
        eventually(lambda: daemon.metric("incidents_total", fault="disk_full"))


@pytest.mark.parametrize("name", ["state", "products"])
def test_a_read_only_folder(settings, folder, name):
    subprocess.run(["chmod", "-R", "a-w", folder / name], check=True)
    with serving(folder, through=AS_A_USER) as daemon:
        assert_told_once(daemon, "read_only", str(folder / name))
        subprocess.run(["chmod", "-R", "u+w", folder / name], check=True)
        assert_recovers(daemon, settings)


def test_a_locked_ledger(settings, folder):
    with closing(sqlite3.connect(folder / "state/ledger.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with serving(folder) as daemon:
            eventually(lambda: daemon.logged("fault"))
            assert daemon.metric("fault", fault="ledger_locked") == 1
            other.rollback()
            assert_recovers(daemon, settings)
    (line,) = daemon.logged("fault")
    assert "ledger.sqlite: database is locked" in line["event"]


def test_a_damaged_ledger_is_left_as_it_is(settings, folder):
    path = folder / "state/ledger.sqlite"
    sound = path.read_bytes()
    path.write_bytes(damaged := sound[:8192] + b"\xff" * 4096 + sound[12288:])
    with serving(folder) as daemon:
        assert_told_once(daemon, "ledger_damaged", "backup")
        daemon.process.terminate()
        assert daemon.process.wait(20) == 0
    assert path.read_bytes() == damaged


def test_a_port_in_use_and_a_second_instance(settings, folder):
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = f"127.0.0.1:{other.getsockname()[1]}"
        with serving(folder, taken) as daemon:
            assert daemon.process.wait(20) == 1
    (line,) = daemon.lines
    assert taken in line["event"]
    with serving(folder) as first:
        assert first.metric("incidents_total", fault="port_in_use") == 1
        with serving(folder) as second:
            assert second.process.wait(20) == 1
        (line,) = second.lines
        assert "already working" in line["event"]
        assert first.metric("incidents_total", fault="second_instance") == 1
        eventually(lambda: first.logged("published"))


def test_it_does_not_start_on_settings_that_fit_no_checkpoint(settings, configure, folder):
    configure({"filter.members": 13})
    result = command("serve", "--listen", "127.0.0.1:0", cwd=folder, timeout=60)
    assert (result.returncode, "filter.members is now 13" in result.stderr) == (2, True)


@contextmanager
def acting(steps):
    """Run ``steps`` beside a service in this process, and then stop that."""
    errors = []

    def act():
        try:
            steps()
        except Exception as error:
            errors.append(error)
        os.kill(os.getpid(), signal.SIGTERM)

    (thread := threading.Thread(target=act)).start()
    yield
    thread.join()
    if errors:
        raise errors[0]


def test_a_clock_that_jumps_ahead_closes_no_deadline(configure):
    settings, shift = configure(EAGER | {"end": None}), [1_717_308_000 - time.time()]  # 2 June

    def logged(key):
        return [line for line in logs if key in line]

    def metrics():
        return requests.get(f"http://{logged('address')[0]['address']}/metrics", timeout=9).text

    def successes():
        return [line for line in metrics().splitlines() if line.startswith("fluxwatch_last_succ")]

    def steps():
        eventually(lambda: logged("published"))
        shift[0] += 400 * 86_400
        eventually(lambda: 'fluxwatch_fault{fault="clock_jump"} 1.0' in metrics())
        for _ in range(2):  # a whole pass begins and ends after the jump
            before = successes()
            eventually(lambda before=before: successes() != before)

    with capture_logs() as logs, acting(steps):
        service.serve(settings, "127.0.0.1:0", Clock(wall=lambda: time.time() + shift[0]))
    (line,) = logged("fault")
    assert "jumped ahead by 400 days" in line["event"]
    assert versions(settings) == ["01/v1 provisional"]


@pytest.mark.parametrize("jump", [-9e6, 9e6])
def test_after_a_jump_the_earlier_time_counts_for_six_hours(jump):
    wall, steady = [1e9], [50.0]
    clock = Clock(lambda: wall[0] + steady[0], lambda: steady[0])
    wall[0] += 2
    assert (clock.watch(), clock.is_in_doubt) == (0, False)
    wall[0] += jump
    assert (clock.watch(), clock.watch(), clock.is_in_doubt) == (jump, 0, True)
    assert clock.now().timestamp() == 1e9 + 52 + min(jump, 0)
    steady[0] += 7 * 3600
    clock.watch()
    assert (clock.now().timestamp(), clock.is_in_doubt) == (wall[0] + steady[0], False)


def test_pauses_double_up_to_an_hour_and_end_with_a_success(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    task, pauses = Task("job", "", tuple, "acquire"), []
    for error in [FluxwatchError()] * 11 + [None, FluxwatchError()]:
        task.end(error, 10)
        pauses.append(task.not_before)
    assert (pauses[:3], pauses[10], pauses[12]) == ([10, 20, 40], 3600, 10)
