import gzip
import json
from datetime import UTC, date, datetime

import numpy as np
import pytest

from fluxwatch.adapters import stations
from fluxwatch.adapters.monitors import read_monitors, summarise
from fluxwatch.adapters.monitors.site_lists import SiteLists
from fluxwatch.adapters.observations import read_observations
from fluxwatch.adapters.observations import summarise as summarise_network
from fluxwatch.config import StationSettings
from fluxwatch.core.units import CO, HCHO, NO2, O3
from fluxwatch.errors import InputError, SettingsError
from tests.adapters.observations.files import icartt
from tests.monitor_files import network
from tests.stand_ins.monitors import ARCHIVE_HEADER, HOUR, location, measurement, reply

LIST = "监测点编码,监测点名称,城市,经度,纬度\n"
NOON = datetime(2024, 6, 1, 12, tzinfo=UTC)


def read(path, species=NO2, lists=(), **settings):
    return read_monitors(path, [species], StationSettings(**settings), SiteLists(lists))[0]


def faults(reading):
    return {why: n for why, n in reading.rejected.items() if why != "other_species"}


@pytest.fixture
def save(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


@pytest.fixture
def listed(save):
    return [save("list.csv", LIST + "1001A,万寿西宫,北京,116.4,39.9\n1002A,定陵,北京,116.2,40.3\n")]


@pytest.fixture
def archive(save):
    def write(values, name="no2", unit="ppm", step=HOUR):
        lines = (
            f"7,70,Town-7,{(NOON + n * step).isoformat()},39.9,116.4,{name},{unit},{value}\n"
            for n, value in enumerate(values)
        )
        return save("archive.csv", f"{ARCHIVE_HEADER}\n{''.join(lines)}")

    return write


@pytest.mark.parametrize(
    ("day", "start", "no2", "co"),
    [("20180831", "2018-08-30T15", 0.4869, 799.8), ("20180902", "2018-09-01T15", 0.5318, 873.5)],
)
def test_hours_end_in_beijing_time_and_the_reference_state_changes(
    save, listed, day, start, no2, co
):
    rows = f"{day},0,NO2_24h,9\n{day},0,NO2,100\n{day},0,CO,1\n{day},0,CO_24h,3\n"
    path = save("day.csv", f"date,hour,type,1001A\n{rows}")
    kept = read(path, NO2, listed).kept
    assert (kept.start, kept.end - kept.start) == (np.datetime64(start), np.timedelta64(1, "h"))
    assert kept.value * 1e7 == pytest.approx([no2], rel=2e-4)
    assert read(path, CO, listed).kept.value * 1e9 == pytest.approx([co], rel=2e-4)


def test_every_cell_is_kept_or_counted(save):
    sites = "1001A,a,b,116,39\n1002A,a,b,-,-\n1003A,a,b,117,39\n1003A,a,c,117.1,39\n"
    rows = [
        "0,NO2,10,11,12,13",
        "0,AQI,1,1,1,1",
        "2,NO2,,,,",
        "3,NO2,x",
        "x,NO2,1,1,1,1",
        "4,NO2,2",
    ]
    text = "\n".join(["date,hour,type,1001A,1002A,1003A,1004A", *(f"20240601,{r}" for r in rows)])
    reading = read(save("day.csv", text), NO2, [save("list.csv", LIST + sites, "gbk")])
    assert list(reading.kept.site) == ["1001A"]
    assert reading.rejected == {
        "no_position": 2, "two_positions": 1, "absent_hour": 4, "no_value": 7, "bad_value": 1,
        "broken_row": 2, "other_species": 4,
    }  # fmt: skip


def test_the_edition_of_the_date_is_used_and_others_fill_in(save):
    editions = {"2016.11.07": "A,a,b,110,30", "2021-01-01": "A,a,b,111,30\nB,a,b,112,30"}
    lists = [save(f"站点列表-{day}起.csv", LIST + rows) for day, rows in editions.items()]
    for day, expected in (
        (date(2015, 1, 1), 110),
        (date(2020, 12, 31), 110),
        (date(2021, 1, 1), 111),
    ):
        assert SiteLists(lists).cnemc(day)["lon"].to_dict() == {"A": expected, "B": 112}
    own = save("corrections.csv", LIST + "A,a,b,100,30")
    assert SiteLists([*lists, own]).cnemc(date(2022, 1, 1))["lon"]["A"] == 100


def test_files_that_cannot_be_placed_are_refused_by_name(save, listed):
    day = save("day.csv", "\ufeffdate,hour,type,1001A\r\n20240601,0,NO2,10\r\n")
    assert len(read(day, NO2, listed).kept) == 1
    with pytest.raises(SettingsError, match=r"day\.csv.*site_lists"):
        read(day)
    with pytest.raises(SettingsError, match=r"site_lists.*other\.csv"):
        read(day, NO2, [save("other.csv", "a,b\n1,2\n")])
    with pytest.raises(InputError, match="list of sites"):
        read(listed[0])
    with pytest.raises(InputError, match="cities"):
        read(save("cities.csv", "date,hour,type,北京\n20240601,0,NO2,10\n"))
    cut = day.with_suffix(".csv.gz")
    cut.write_bytes(gzip.compress(day.read_bytes() * 999)[:-20])
    with pytest.raises(InputError, match="cut or damaged"):
        read(cut, NO2, listed)


def test_the_written_files_read_back_within_their_rounding(tmp_path):
    def edit(values):
        values["no2"][3, 0] = np.nan

    lists = [network(tmp_path, [(116.1, 39.1), (117, 40)], edit=edit)]
    path = tmp_path / "china_sites_20240601.csv"
    assert len(path.read_text().splitlines()) == 1 + 24 * 15
    assert faults(read(path, NO2, lists)) == {"no_value": 1}
    kept = read(path, CO, lists).kept
    assert kept.value[1::2] * 1e9 == pytest.approx(750 * (1 + np.arange(24) / 24), abs=44)
    assert (kept.end[0], kept.lon[0]) == (np.datetime64("2024-05-31T16"), 116.1)


@pytest.mark.parametrize(
    ("species", "unit", "values", "expected"),
    [
        (NO2, "ppm", [0.02] * 24, {"stuck": 24}),
        (NO2, "ppm", [0.03, *[0] * 20, 0.01], {"all_zero": 20}),
        (O3, "ppm", [0.03, *[0] * 15, -0.001, 0.01], {}),
        (O3, "ppm", [0.03, 0.04, -0.05, -999, ""], {"implausible_value": 1, "no_value": 2}),
        (CO, "mg/m³", [0.3] * 48, {}),
        (CO, "mg/m³", [0.3] * 170, {"stuck": 170}),
        (CO, "mg/m³", [4.2] * 24, {"stuck": 24}),
        (CO, "µg/m³", [0.4, 0.6, 12], {"wrong_unit": 3}),  # as Turkey's once came
        (CO, "mg/m³", [400, 600, 30], {"wrong_unit": 3}),
        (NO2, "µg/m³", np.arange(1, 9) / 100, {"wrong_unit": 8}),
        (NO2, "furlongs", [1], {"unknown_unit": 1}),
    ],
)
def test_faults_of_sensors(archive, species, unit, values, expected):
    reading = read(archive(values, species.name, unit), species, reference_celsius=20)
    assert faults(reading) == expected
    assert len(reading.kept) == len(values) - sum(expected.values())


@pytest.mark.parametrize(("step", "length"), [(1, 1), (3, 1), (0.25, 0.25), (24, 24)])
def test_archive_stamps_end_periods_that_need_not_be_hours(archive, step, length):
    kept = read(archive([0.01, 0.02, 0.03], step=step * HOUR)).kept
    assert kept.end[0] == np.datetime64("2024-06-01T12")
    assert set((kept.end - kept.start).tolist()) == {length * HOUR}


def test_masses_need_their_reference_state(archive):
    path = archive([100], unit="µg/m³")
    with pytest.raises(SettingsError, match=r"line 2 .*reference_celsius"):
        read(path)
    assert read(path, reference_celsius=20).kept.value * 1e9 == pytest.approx([52.29], abs=0.01)
    assert "reference_celsius" in summarise(path).details["reference"]


def test_an_export_is_timed_by_utc_whatever_offset_its_site_claims(save):
    header = (
        "location_id,parameter,value,unit,datetimeUtc,datetimeLocal,latitude,longitude,isMonitor"
    )
    row = "7,no2,0.01,ppm,2024-06-01T12:00:00Z,2024-06-01T06:00:00+00:00"
    rows = f"{row},35,-106,", f"{row},35,-106,true", f"{row},0,0,", f"{row},35,-106,false"
    reading = read(save("export.csv", "\n".join([header, *rows, ""])))
    assert reading.kept.end == np.datetime64("2024-06-01T12")
    assert faults(reading) == {"repeated": 1, "no_position": 1, "no_reference_monitor": 1}


def test_a_reply_is_placed_by_the_sensor_in_its_name(save):
    place = location(7, 116.4, 39.9)
    kind = place["sensors"][0]["parameter"]
    found = [measurement(kind, NOON, 0.01, HOUR / 2), measurement(kind, NOON, 0.5, flagged=True)]
    lists = [save("locations.json", json.dumps(reply([place])))]
    reading = read(save("sensor-70.json", text := json.dumps(reply(found))), NO2, lists)
    kept = reading.kept
    assert (kept.site, kept.lon, faults(reading)) == ("OpenAQ 7", 116.4, {"flagged": 1})
    assert kept.start == np.datetime64("2024-06-01T11:30")
    with pytest.raises(SettingsError, match="sensor's number"):
        read(save("hours.json", text), NO2, lists)
    with pytest.raises(InputError, match="no whole list"):
        read(save("sensor-70.json", text[:-30]), NO2, lists)


def own_table(save, species, unit, *values):
    rows = (
        f"A,116,39,{(NOON + n * HOUR).isoformat()},{species.name},{value},{unit}\n"
        for n, value in enumerate(values)
    )
    return save("own.csv", f"site,lon,lat,time,species,value,unit\n{''.join(rows)}")


@pytest.mark.parametrize(
    ("species", "value", "unit", "ppb"),
    [
        (NO2, 100, "ug/m3", 53.18), (O3, 100, "µg m⁻³", 50.97), (CO, 1, "mg/m^3", 873.5),
        (HCHO, 10, "Âµg/mÂ³", 8.148), (O3, 0.04, "ppm", 40), (HCHO, -0.3, "ppb", -0.3),
        (NO2, 0, "ppb", 0),
    ],
)  # fmt: skip
def test_the_users_table_takes_masses_and_noise(save, species, value, unit, ppb):
    path, settings = own_table(save, species, unit, value), StationSettings(reference_celsius=25)
    kept = stations.read_stations(path, settings, species).kept
    assert kept.value * 1e9 == pytest.approx([ppb], rel=2e-4)
    assert stations.summarise(path).mean == pytest.approx(ppb, rel=2e-4)


def test_the_users_table_is_refused_for_a_doubtful_unit(save):
    path, warm = own_table(save, CO, "ug/m3", 0.5, 0.7), StationSettings(reference_celsius=25)
    with pytest.raises(SettingsError, match="reference_celsius"):
        stations.read_stations(path, StationSettings(), CO)
    with pytest.raises(InputError, match="implausible for their unit"):
        stations.read_stations(path, warm, CO)
    remote = own_table(save, NO2, "ppb", *np.arange(1, 9) / 100)
    assert len(stations.read_stations(remote, warm, NO2).kept) == 8
    dead = own_table(save, NO2, "ppb", *[0] * 24)
    assert stations.read_stations(dead, warm, NO2).rejected == {"all_zero": 24}


def test_an_aircraft_gives_reacting_gases_in_ppt_beside_methane(tmp_path):
    variables = ["GPS_Altitude, m", "CH4, ppb", "NO2_LIF, pptv", "CH2O_ISAF, pptv", "O3_total, DU"]
    path = icartt(tmp_path / "flight.ict", variables, [(0, 900, 1900, -12, 800, 300)])
    assert read_observations(path, NO2).kept.value * 1e12 == pytest.approx([-12])
    assert read_observations(path, HCHO).kept.value * 1e12 == pytest.approx([800])
    assert list(summarise_network(path).details["gases"]) == ["ch4", "no2", "hcho"]


@pytest.mark.real
@pytest.mark.parametrize(
    ("day", "values", "co", "no2", "absent"),
    [("04", 34652, 0.9459, 42.007, 3), ("05", 39667, 0.8757, 35.750, 0)],
)
def test_real_cnemc_files(samples, day, values, co, no2, absent):
    folder = samples / "ground/cnemc/raw"
    details = summarise(path := folder / f"china_sites_202501{day}.csv").details
    expected = {"values": values, "mean": pytest.approx(co, abs=5e-5)}
    assert details["gases"]["co"]["as_written"] == {"mg/m3": expected}
    assert details["as_written"]["ug/m3"]["mean"] == pytest.approx(no2, abs=5e-4)
    assert (details["columns"], len(details["absent_hours_beijing"])) == (2026, absent)
    kept = read(path, CO, sorted(folder.glob("site_list*"))).kept
    assert (len(kept), kept.site[0], kept.lon[0], kept.lat[0]) == (
        values,
        "1001A",
        116.3621,
        39.8784,
    )
    assert kept.end[0] == np.datetime64(f"2025-01-{day}T00") - np.timedelta64(8, "h")


@pytest.mark.real
def test_real_lists_and_openaq_files(samples):
    expected = {
        "cnemc/raw/site_list_2016-11-07.csv": (1482, {"no_position": 15}),
        "cnemc/raw/site_list_2021-01-01.csv": (2010, {"no_position": 10, "two_positions": 2}),
        "cnemc/raw/site_list_2022-02-13.xlsx": (2016, {"no_position": 10}),
        "openaq/s3_location-2178-20230222_docs_excerpt.csv": (0, {"other_species": 14}),
        "openaq/v3_locations_2178.json": (1, {}),
        "openaq/v3_sensors_2178.json": (8, {}),
        "openaq/v3_measurements_2023.json": (0, {"other_species": 2}),
        "openaq/v3_measurements_limit5_testdb.json": (0, {"other_species": 5}),
        "openaq/explorer_location_1274950.csv.gz": (782, {"other_species": 5353 - 782}),
    }
    found = {name: summarise(samples / "ground" / name) for name in expected}
    assert {name: (one.kept, one.rejected) for name, one in found.items()} == expected
    *_, export = found.values()
    assert export.mean == pytest.approx(12.669, abs=5e-4)
    assert export.details["gases"]["co"]["faults"] == {"all_zero": 740}
