import pytest

from fluxwatch.adapters.observations import read_observations
from fluxwatch.core.units import CH4
from fluxwatch.errors import InputError
from tests.adapters.observations.files import times, wdcgg, wdcgg_row

NINE = "2024 02 01 09 00 00"


@pytest.mark.parametrize(
    ("period", "zone", "stamps", "start", "end"),
    [
        ("event", "UTC", [NINE], "2024-02-01T09:00", "2024-02-01T09:00"),
        ("event", "UTC", [NINE, "2024 02 01 09 20 -9"], "2024-02-01T09:00", "2024-02-01T09:20"),
        ("hourly", "UTC", [NINE], "2024-02-01T09:00", "2024-02-01T10:00"),
        ("hourly", "UTC+09:00", [NINE], "2024-02-01T00:00", "2024-02-01T01:00"),
        ("hourly", "UTC-03:30", [NINE], "2024-02-01T12:30", "2024-02-01T13:30"),
        ("hourly", "Local time", [NINE], "2024-02-01T00:00", "2024-02-01T01:00"),
        ("daily", "UTC+9", ["2024 02 01 -9 -9 -9"], "2024-01-31T15:00", "2024-02-01T15:00"),
        ("monthly", "UTC", ["2024 02 01 00 00 00"], "2024-02-01", "2024-03-01"),
        ("monthly", "UTC+09:00", ["2024 02 -9 -9 -9 -9"], "2024-01-31T15:00", "2024-02-29T15:00"),
    ],
)
def test_spans_follow_the_period_and_the_zone(tmp_path, period, zone, stamps, start, end):
    """Other readers have put values hours late, and taken daily means for hourly ones."""
    path = wdcgg(tmp_path / "a.txt", period, [wdcgg_row(*stamps)], zone)
    kept = read_observations(path, CH4).kept
    assert [*kept.start.tolist(), *kept.end.tolist()] == times(start, end)


@pytest.mark.parametrize("zone", ["KST", "UTC+nine", None])
def test_a_zone_is_never_guessed(tmp_path, zone):
    with pytest.raises(InputError, match="dataset_time_zone"):
        read_observations(wdcgg(tmp_path / "a.txt", "hourly", [wdcgg_row(NINE)], zone), CH4)


def test_flags_fills_and_pairs(tmp_path):
    rows = [
        *(wdcgg_row(NINE, flask=flask) for flask in "ABB"),
        *(wdcgg_row(NINE, value=1950, flag=flag) for flag in (2, 3, -9)),
        wdcgg_row(NINE, value=-999.999, flag=-9),
        wdcgg_row("2024 02 01 -9 -9 -9"),
    ]
    reading = read_observations(wdcgg(tmp_path / "a.txt", "event", rows), CH4)
    assert reading.kept.value * 1e9 == pytest.approx([1900, 1900, 1950])
    reasons = "flagged", "no_flag", "fill", "bad_time", "repeated"
    assert reading.rejected == dict.fromkeys(reasons, 1)
