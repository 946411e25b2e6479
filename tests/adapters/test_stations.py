import gzip
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fluxwatch.adapters.stations import read_stations, summarise
from fluxwatch.config import StationSettings
from fluxwatch.core.units import CH4, PPB
from fluxwatch.errors import InputError, SettingsError

ROW = {
    "site": "A",
    "lon": "10.5",
    "lat": "45",
    "time": "2024-03-01T12:00:00Z",
    "species": "ch4",
    "value": "1950.5",
    "unit": "ppb",
}
HEADER, LINE = ",".join(ROW), ",".join(ROW.values())


@pytest.fixture
def file(tmp_path):
    def write(content, name="sites.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def text(*changes):
    """A table with a row for each set of changes to a sound row."""
    return pd.DataFrame([ROW | change for change in changes]).to_csv(index=False)


def read(path, **settings):
    return read_stations(path, StationSettings(**settings), CH4)


def stamps(times):
    return np.datetime_as_string(times, "m").tolist()


def test_a_row_becomes_a_sample_at_a_point(file):
    full = {"value": "2.1", "unit": "ppm", "uncertainty": "0.002", "height": "80", "lon": "350"}
    reading = read(file(text({}, full | {"duration": "1h", "group": "tall"})), default_height_m=7)
    kept = reading.kept
    assert dict(reading.rejected) == {}
    assert kept.dataset.tolist() == ["stations", "stations/tall"]
    assert (kept.lon.tolist(), kept.lat.tolist()) == ([10.5, -10], [45, 45])
    assert kept.height.tolist() == [7, 80]
    assert stamps(kept.start) == ["2024-03-01T12:00"] * 2
    assert stamps(kept.end) == ["2024-03-01T12:00", "2024-03-01T13:00"]
    assert_allclose(kept.value / PPB, [1950.5, 2100])
    assert_allclose(kept.error / PPB, [0, 2])


def test_site_names_stay_text(file):
    names = ["007", "NA", "1e3", "Izaña", "瓦里关", "Mace Head, west"]
    assert read(file(text(*({"site": name} for name in names)))).kept.site.tolist() == names
    assert read(file(text({"site": "007"}))).kept.site.tolist() == ["007"]


def test_case_spaces_blank_lines_byte_order_mark_and_crlf(file):
    lines = ["\ufeff" + HEADER.upper().replace(",", " , "), "", LINE.upper().replace(",", " , ")]
    reading = read(file("\r\n".join(lines) + "\r\n\r\n"))
    assert (reading.kept.site.tolist(), dict(reading.rejected)) == (["A"], {})
    assert_allclose(reading.kept.value, 1950.5 * PPB)


def test_other_columns_are_ignored(file):
    assert len(read(file(f",{HEADER},note,note\n0,{LINE},x,y\n")).kept) == 1


@pytest.mark.parametrize("zone", [None, "Asia/Shanghai"])
def test_csv_gzip_and_parquet_agree(file, tmp_path, zone):
    table = pd.DataFrame([ROW] * 3).assign(
        site=[7, 8, 9],
        time=pd.date_range("2024-03-01T20:00", periods=3, freq="h", tz=zone),
        value=np.float32([1950.5, 2000, 9999.9]),
        height=pd.array([None, 30, 30], dtype="Int64"),
        group=[None, "tall", None],
        duration=1800,
    )
    content = table.to_csv(index=False).encode()
    table = table.assign(duration=pd.Timedelta(minutes=30)).set_index("time")
    table.to_parquet(tmp_path / "sites.parquet")
    paths = file(content), file(gzip.compress(content), "sites.csv.gz"), tmp_path / "sites.parquet"
    first, *others = (read(path, time_zone="Asia/Shanghai") for path in paths)
    assert stamps(first.kept.end) == ["2024-03-01T12:30", "2024-03-01T13:30"]
    for other in others:
        assert other.rejected == first.rejected == {"no_value": 1}
        for name, array in first.kept.arrays().items():
            assert_array_equal(other.kept.arrays()[name], array, err_msg=name)


@pytest.mark.parametrize(
    ("column", "cells", "reason"),
    [
        ("value", ["", "NaN", "N/A", "-999.99", "0", "9999", "9.96921e36"], "no_value"),
        ("value", ["19x0", "19,50,5", "inf"], "bad_value"),
        ("value", ["1.95", "200000"], "implausible_value"),
        ("species", ["co2", ""], "other_species"),
        ("site", [" "], "no_site"),
        ("lon", ["", "east", "361", "-999"], "bad_position"),
        ("lat", ["91"], "bad_position"),
        ("height", ["-5", "tall"], "bad_height"),
        ("time", ["", "now", "2024", "24-03-01 12:00", "2024-02-30T12:00Z"], "bad_time"),
        ("time", ["1709294400"], "bad_time"),
        ("duration", ["-1", "1 fortnight", "h", "1e30"], "bad_duration"),
        ("uncertainty", ["small"], "bad_uncertainty"),
        ("value", ["1950.50"], "duplicate"),
    ],
)  # fmt: skip
def test_unsound_rows_are_counted_by_reason(file, column, cells, reason):
    reading = read(file(text({}, {"site": "B"}, *({column: cell} for cell in cells))))
    assert reading.kept.site.tolist() == ["A", "B"]
    assert dict(reading.rejected) == {reason: len(cells)}


def test_a_fill_in_an_optional_column_rejects_nothing(file):
    kept = read(file(text({"height": "-999", "uncertainty": "-9.99", "duration": "NA"}))).kept
    assert (kept.height.tolist(), kept.error.tolist()) == ([10], [0])
    assert_array_equal(kept.start, kept.end)


@pytest.mark.parametrize("duration", ["5400", "5400.0", "5400 s", "90min", "1.5H", "0.0625 days"])
def test_durations(file, duration):
    assert stamps(read(file(text({"duration": duration}))).kept.end) == ["2024-03-01T13:30"]


def test_offsets_are_honoured_and_the_zone_serves_the_rest(file):
    times = ["2024-07-01T12:00+05:30", "2024-07-01 12:00", "20240101T120000-0300", "2024-01-01"]
    skipped_and_repeated = ["2024-03-31T02:30", "2024-10-27T02:30"]
    path = file(text(*({"time": time} for time in times + skipped_and_repeated)))
    reading = read(path, time_zone="Europe/Berlin")
    expected = ["2024-07-01T06:30", "2024-07-01T10:00", "2024-01-01T15:00", "2023-12-31T23:00"]
    assert (stamps(reading.kept.start), reading.rejected) == (expected, {"bad_time": 2})


def test_times_without_an_offset_need_a_zone_except_to_be_inspected(file):
    path = file(text({"time": "2024-03-01T12:00"}))
    with pytest.raises(SettingsError, match=r"sites\.csv.*observations\.stations\.time_zone"):
        read(path)
    details = summarise(path).details
    assert details["start"] == "2024-03-01T12:00:00Z"
    assert "read as UTC" in details["time_zone"]


def test_an_unknown_unit_is_named_with_its_first_line(file):
    other_gas, by_mass = LINE.replace("ch4", "no2").replace("ppb", "ug/m3"), LINE[:-3] + "mg/m3"
    path = file("\n".join([HEADER, other_gas, "", "a,b", by_mass, by_mass, ""]))
    with pytest.raises(InputError, match="line 5 has the unknown unit 'mg/m3'"):
        read(path)


def test_values_in_another_unit_than_stated_refuse_the_file(file):
    with pytest.raises(InputError, match=r"implausible.*line 3 has 1\.95 ppb"):
        read(file(text({}, {"value": "1.95"}, {"value": "1.96"})))


@pytest.mark.parametrize("last", ["unit", "time"])
def test_a_table_cut_anywhere_in_a_row_yields_nothing_from_it(file, last):
    row = ROW | {"height": "100", "site": "AB"}
    row[last] = row.pop(last)
    line = ",".join(row.values())
    for length in range(1, len(line)):
        reading = read(file(f"{','.join(row)}\n{line}\n{line[:length]}"))
        assert (len(reading.kept), dict(reading.rejected)) == (1, {"broken_row": 1})


def test_a_whole_last_line_needs_no_line_ending(file):
    assert len(read(file(f"{HEADER}\n{LINE}")).kept) == 1
    assert read(file(f"{HEADER},height\n{LINE},100\n{LINE},50")).kept.height.tolist() == [100, 50]


def test_a_last_value_that_is_cut_is_rejected_or_loses_only_decimals(file):
    row = {name: cell for name, cell in ROW.items() if name != "value"} | {"value": "1950.5"}
    line = ",".join(row.values())
    for length in range(len(line) - 6, len(line)):
        values = read(file(f"{','.join(row)}\nB{line}\nC{line}\n{line[:length]}")).kept.value
        assert_allclose(values / PPB, 1950.5, atol=0.51)


def test_a_decimal_comma_does_not_shift_the_columns(file):
    reading = read(file(f"{HEADER}\n{LINE.replace('.', ',')}\n{LINE}\n"))
    assert (reading.kept.lon.tolist(), reading.rejected) == ([10.5], {"broken_row": 1})


@pytest.mark.parametrize("reader", [read, summarise])
@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("site,lon,lat,date,ppb\n", "a.csv", "columns time, species, value, unit; .*'ppb'"),
        (text({}).replace(",", ";").replace("lon", "x"), "a.csv", "columns lon; found .'site', 'x"),
        (text({"Value": "2"}), "a.csv", "more than one column value"),
        (f'{HEADER}\n"{LINE}\n{LINE}\n{LINE}\n', "a.csv", "quotation mark"),
        (b"PK" + bytes(99), "a.xlsx", "cut or damaged"),
        (bytes(range(256)), "a.csv", "not text"),
        (b"", "a.csv", "empty"),
        (gzip.compress(text({}).encode(), mtime=0)[:-12], "a.csv.gz", "cut or damaged"),
        (b"PAR1" + bytes(99), "a.parquet", "cut or damaged"),
    ],
    ids=range(9),
)  # fmt: skip
def test_unusable_tables_are_named_with_their_cause(file, reader, content, name, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        reader(file(content, name))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="Check its path"):
        read(tmp_path / "absent.csv")


def test_a_header_alone_is_an_empty_table(file):
    summary = summarise(file(HEADER + "\n"))
    assert (summary.kept, summary.rejected, summary.mean) == (0, {}, None)


def test_summary(file):
    path = file(text({}, {"site": "B", "lat": "46", "value": "2049.5"}, {"species": "co"}), "a.txt")
    assert json.loads(json.dumps(asdict(summarise(path)))) == {
        "format": "station table",
        "kept": 2,
        "rejected": {"other_species": 1},
        "mean": pytest.approx(2000),
        "unit": "ppb",
        "details": {
            "sites": 2,
            "start": "2024-03-01T12:00:00Z",
            "end": "2024-03-01T12:00:00Z",
            "bbox": [10.5, 45, 10.5, 46],
            "gases": {
                "ch4": {"kept": 2, "mean": pytest.approx(2000), "unit": "ppb"},
                "co": {"kept": 1, "mean": pytest.approx(1950.5), "unit": "ppb"},
            },
        },
    }


@pytest.mark.parametrize("content", [b"", b"\x89HDF\r\n\x1a\n", "Dear reader,\nhello.\n"])
def test_other_files_are_not_claimed(file, content):
    assert summarise(file(content, "other.dat")) is None
