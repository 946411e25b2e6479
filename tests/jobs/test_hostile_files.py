"""Files that hang or kill the library that reads them, and files that are not yet whole."""

import os
import shutil
import signal
import threading

import netCDF4
import psutil
import pytest
from structlog.testing import capture_logs

from benchmarks.rig import eventually
from fluxwatch.errors import FluxwatchError
from fluxwatch.jobs.prepare import load, span_of
from fluxwatch.jobs.reader import Reader
from fluxwatch.state.ledger import open_ledger
from tests.jobs.runs import READER, cycle, day, notes, run, versions

IMPATIENT = {"service.read_seconds": 2}


def make_it_hang(path):
    """Zero part of the heap that holds string attributes, on which HDF5 loops for ever."""
    with netCDF4.Dataset(path, "w") as file:
        file.setncattr_string("id", "some text")
        file.createVariable("value", "f4").setncattr_string("units", "more text")
    content = bytearray(path.read_bytes())
    start = content.index(b"GCOL") + 16
    content[start : start + 64] = bytes(64)
    path.write_bytes(content)


def set_aside(settings):
    with open_ledger(settings.output.state) as ledger:
        return {os.path.split(one.origin)[1]: one for one in ledger.files.with_problems()}


@pytest.mark.parametrize("name", ["tropomi/*____20240602T*", "weather/stray.nc"])
def test_a_file_that_hangs_is_quarantined_once_and_blocks_no_day(configure, folder, name):
    run(configure(), 1)  # the reader has compiled its kernels
    path = next((folder / "inputs").glob(name), folder / "inputs" / name)
    make_it_hang(path)
    settings = configure(IMPATIENT)
    with capture_logs() as logs:
        run(settings, 2)
        run(settings, 3)
    (line,) = (line for line in logs if "fault" in line)
    assert str(path) in line["event"]
    assert "hung" in set_aside(settings)[path.name].problem
    assert path.name in notes(settings.output.products / "2024-06-02/v1")["unreadable_file"]
    assert "03/v1 provisional" in versions(settings)


def test_an_inventory_that_hangs_stops_the_run_rather_than_lose_a_sector(configure, folder):
    run(configure(), 1)
    make_it_hang(path := next((folder / "inputs/inventory").iterdir()))
    with pytest.raises(FluxwatchError, match=f"{path.name}: reading it hung"):
        run(configure(IMPATIENT), 2)


@pytest.mark.parametrize(("deaths", "is_blamed"), [(1, False), (2, True)])
def test_a_file_is_blamed_only_if_it_kills_the_reader_twice(
    configure, folder, monkeypatch, deaths, is_blamed
):
    """No small file aborts every build of HDF5, so the reader is sent SIGSEGV as it gets one."""
    extra = folder / "inputs/weather/again.nc"
    shutil.copy2(folder / "inputs/weather/era5_levels_2024-06-01.nc", extra)
    call, left = Reader.call, [deaths]

    def deadly(self, function, *arguments, **options):
        if function is span_of and arguments[0].path == extra and left[0]:
            left[0] -= 1
            call(self, load)
            (child,) = (one for one in psutil.Process().children() if "obey" in one.cmdline()[-1])
            child.send_signal(signal.SIGSEGV)
        return call(self, function, *arguments, **options)

    monkeypatch.setattr(Reader, "call", deadly)
    run(settings := configure(), 1)
    assert list(set_aside(settings)) == [extra.name] * is_blamed
    assert all("crashed" in one.problem for one in set_aside(settings).values())


def test_a_mended_file_leaves_quarantine_and_is_taken_in(configure, folder):
    orbit = next((folder / "inputs/tropomi").glob("*____20240601T*"))
    content = orbit.read_bytes()
    orbit.write_bytes(content[:5000])
    run(settings := configure(), 1)
    assert set_aside(settings)[orbit.name].quarantined
    orbit.write_bytes(content)
    assert "unreadable_file" not in notes(run(settings, 1))
    assert set_aside(settings) == {}


def test_weather_that_is_overwritten_with_damage_comes_from_the_archive(configure, folder):
    run(settings := configure(), 2)
    (folder / "inputs/weather/era5_levels_2024-06-01.nc").write_bytes(b"<html>")
    cycle(settings, redo_from=day(1))
    assert "web page" in notes(settings.output.products / "2024-06-01/v2")["unreadable_file"]


def test_a_file_that_is_held_open_is_left_for_the_next_wake(configure, folder):
    path, settings = folder / "inputs/weather/era5_levels_2024-06-02.nc", configure({"end": day(1)})
    content = path.read_bytes()
    with path.open("wb", buffering=0) as stream, capture_logs() as logs:
        stream.write(content[:5000])
        assert "is waiting" in cycle(settings)
        stream.write(content[5000:])
    assert [line["event"] for line in logs if line["log_level"] == "warning"] == [
        f"{path} is still being written, and is left for later."
    ]
    assert set_aside(settings) == {}
    assert cycle(settings) == ""
    assert versions(settings) == ["01/v1 provisional"]


def test_a_file_that_grows_in_bursts_is_left_too(configure, folder):
    path, settings = folder / "inputs/stations/synthetic_towers_2024-06-01.csv", configure()
    done, row = threading.Event(), path.read_text().splitlines()[-1]

    def append():
        while not done.wait(0.2):
            with path.open("a") as stream:
                print(row, file=stream)

    READER.call(load)
    (writer := threading.Thread(target=append)).start()
    eventually(lambda: path.read_text().count(row) > 1)
    try:
        assert "no_stations" in notes(run(settings, 1))
    finally:
        done.set()
        writer.join()
    assert "no_stations" not in notes(run(settings, 1))
