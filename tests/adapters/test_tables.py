"""Tables as spreadsheets save them: each gives the clean file's result, or says why not."""

import gzip

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fluxwatch.adapters import tables
from fluxwatch.adapters.stations import read_stations, summarise
from fluxwatch.config import StationSettings
from fluxwatch.core.units import CH4, PPB
from fluxwatch.errors import InputError, SettingsError

CLEAN = pd.DataFrame(
    {
        "site": ["Izaña", "Hohenpeißenberg; top", "NA"],
        "lon": [-16.499, 11.024, 100.897],
        "lat": [28.309, 47.801, 36.288],
        "time": pd.to_datetime(["2024-03-01 09:00", "2024-03-02 00:30", "2024-03-13 12:15"]),
        "species": "ch4",
        "value": [1950.5, 2001.25, 1999.0],
        "unit": "ppb",
        "duration": 3600,
    }
)


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="sites.csv", **settings):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_stations(path, StationSettings(**{"time_zone": "UTC"} | settings), CH4)

    return from_content


@pytest.fixture
def assert_clean(read):
    def check(reading, clean=CLEAN):
        assert dict(reading.rejected) == {}
        for name, array in read(csv(clean), "clean.csv").kept.arrays().items():
            assert_array_equal(reading.kept.arrays()[name], array, err_msg=name)

    return check


def csv(table=CLEAN, **options):
    return table.to_csv(index=False, **options)


@pytest.mark.parametrize(
    "content",
    [
        csv(sep=";", decimal=","),
        csv(decimal=","),
        csv(sep="\t").encode("utf-16"),
        csv(sep="|", lineterminator="\r"),
        csv(sep=";", lineterminator="\r\n").encode("cp1252"),
        'sep=;\nMethane at our sites, "2024"\n;;;\n\n' + csv(sep=";") + ";;;;;;;\n  \n;;\n",
        csv(CLEAN.rename(columns={"lon": "Longitude", "lat": "LATITUDE"})),
        csv(CLEAN.assign(species="CH₄", duration="01:00:00", note="two\nlines")),
        csv(CLEAN.assign(value=["1,950.5", "2,001.25", "1,999"], duration="3,600")),
        csv(CLEAN.assign(value=["1.950,5", "2 001,25", "1.999"], duration="3.600"), decimal=","),
        csv().replace("-16", "\N{MINUS SIGN}16"),
        csv().replace("3600\n", "3600,\n") + " , ,,,,,,\n",
        csv(CLEAN.assign(note="")).replace("3600,\n", "3600\n"),
        csv(CLEAN.assign(date=CLEAN.time.dt.date, time=CLEAN.time.dt.time, species="Methane")),
    ],
    ids=range(14),
)
def test_ways_of_saving_text(read, assert_clean, content):
    assert_clean(read(content))


@pytest.mark.parametrize(
    ("site", "encoding"),
    [("瓦里关", "gbk"), ("Кокшетау", "cp1251"), ("缄缎获得", "utf-8"), ("Tori 👨‍🔬 ✅", "utf-8")],
)
def test_names_in_the_usual_encodings(read, site, encoding):
    assert set(read(csv(CLEAN.assign(site=site)).encode(encoding)).kept.site) == {site}


@pytest.mark.parametrize(
    "spelling",
    [
        "%d.%m.%Y %H:%M",
        "%d.%m.%y %H:%M:%S",
        "%d/%m/%Y %H:%M",
        "%m.%d.%Y %H:%M",
        "%Y%m%d%H%M",
        "%-m/%-d/%y %-I:%M %p",
        "%m-%d-%Y %H:%M",
        "%Y/%-m/%-d %-H:%M",
        "%Y年%-m月%-d日 %H:%M",
        "%-d-%b-%y %H:%M",
        "%A, %B %-d, %Y %I:%M:%S %p",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y-%m-%d %H:%M:%S +0000",
    ],
)
def test_ways_of_spelling_times(read, assert_clean, spelling):
    assert_clean(read(csv(date_format=spelling)))


def test_the_end_of_a_day_and_short_offsets(read, assert_clean):
    times = ["2024-03-01 2 p.m. UTC+5", "2024-03-01T24:00-0:30", "2024-03-13 17:45 +5:30"]
    assert_clean(read(csv(CLEAN.assign(time=times))))


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["24/06/01 9:00", "24/06/02 9:00", "24/06/03 9:00"], "no time can be read"),
        (["2024-06-01", "2024-06-02", "2024-06-03"], "only dates"),
    ],
)
def test_times_that_would_be_misread_are_refused(read, times, cause):
    with pytest.raises(InputError, match=cause):
        read(csv(CLEAN.assign(time=times).drop(columns="duration")))


def test_marks_that_disagree_settle_nothing(read):
    table = CLEAN.assign(value="1950,512", uncertainty="1,250")
    with pytest.raises(SettingsError, match="uncertainty '1,250'"):
        read(csv(table))
    table = CLEAN.assign(lon="65,5", lat="45,5", value=1.951, unit="ppm")
    assert read(table.to_excel, "a.xlsx").kept.value / PPB == pytest.approx(1951)


def test_a_spreadsheets_count_of_days(read, assert_clean):
    assert_clean(read(csv(CLEAN.assign(time=[45352.375, 45353.0208333, 45364.5104167]))))


def test_a_workbook_with_a_title_notes_and_a_sheet_for_each_site(read, assert_clean):
    def save(path):
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"Read me": ["Nothing here"]}).to_excel(book, sheet_name="Notes")
            CLEAN[:2].to_excel(book, sheet_name="West", startrow=3, startcol=1, index=False)
            CLEAN[2:].to_excel(book, sheet_name="East", index=False)
            CLEAN.to_excel(book, sheet_name="Old")
            book.sheets["Old"].sheet_state = "hidden"
            book.sheets["West"]["A1"] = "Our sites"

    assert_clean(read(save, "sites.xlsx"))
    with pytest.raises(InputError, match="row 3 of 'Sheet1' has the unknown unit 'kg'"):
        read(lambda path: CLEAN.assign(unit=["ppb", "kg", "kg"]).to_excel(path), "a.xlsx")


def test_day_or_month_first_is_never_guessed(read, assert_clean, tmp_path):
    content = csv(CLEAN[:2], date_format="%d/%m/%Y %H:%M")
    with pytest.raises(SettingsError, match=r"line 2 .*'01/03/2024 09:00'.*stations\.date_order"):
        read(content)
    assert "date_order" in summarise(tmp_path / "sites.csv").details["problems"][0]
    assert_clean(read(content, date_order="day-first"), CLEAN[:2])
    assert str(read(content, date_order="month-first").kept.start[0]).startswith("2024-01-03")


def test_a_comma_that_may_mark_thousands_is_never_guessed(read):
    table = CLEAN.assign(value="1,950", unit="ppm")
    assert read(csv(table, decimal=",")).kept.value / PPB == pytest.approx(1950)
    with pytest.raises(SettingsError, match=r"line 2 .*'1,950'.*stations\.decimal_mark"):
        read(content := csv(table.assign(lon=10, lat=45)))
    assert read(content, decimal_mark=",").kept.value / PPB == pytest.approx(1950)


def test_a_stray_quotation_mark_in_the_last_column_loses_no_rows_unnoticed(read):
    with pytest.raises(InputError, match="quotation mark"):
        read(csv(CLEAN.assign(note="x")).replace(",x", ',"x', 1))


def test_lines_are_numbered_from_the_top_of_the_file(read):
    with pytest.raises(InputError, match="line 6 has the unknown unit"):
        read("Title\n\n" + csv(CLEAN.assign(unit=["ppb", "ppb", "kg"])))


def test_a_table_with_no_readable_time_shows_one(read):
    with pytest.raises(InputError, match="line 2 has 'noon'"):
        read(csv(CLEAN.assign(time="noon")))


@pytest.mark.parametrize(
    ("limit", "content", "name"),
    [
        ("MAX_BYTES", gzip.compress(csv().encode() * 99), "a.csv.gz"),
        ("MAX_BYTES", CLEAN.to_excel, "a.xlsx"),
        ("MAX_ROWS", csv(pd.concat(999 * [CLEAN])), "a.csv"),
        ("MAX_ROWS", pd.concat(999 * [CLEAN]).to_parquet, "a.parquet"),
    ],
    ids=range(4),
)
def test_a_table_beyond_a_limit_is_refused(read, monkeypatch, limit, content, name):
    monkeypatch.setattr(tables, limit, 2000)
    with pytest.raises(InputError, match="more than the 2,000"):
        read(content, name)
