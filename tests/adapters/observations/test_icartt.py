import pytest

from fluxwatch.adapters.observations import read_observations, summarise
from fluxwatch.core.units import CH4, CO, CO2
from fluxwatch.errors import InputError
from tests.adapters.observations.files import icartt, times

ALTITUDE = "GPS_Altitude, m"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "flight.ict"


def test_the_in_situ_column_is_chosen_in_its_own_unit(path):
    variables = [
        ALTITUDE, "CO_MoleFraction_PFP, ppb", "CO2_d13C, permil", "CO_wet, ppb",
        "CO_MixingRatio_PICARRO_unc, ppb", "CO_MixingRatio_PICARRO, ppm",
    ]  # fmt: skip
    icartt(path, variables, [(0, 900, 80, -8, 85, 3, 0.09)])
    kept = read_observations(path, CO).kept
    assert (kept.value[0] * 1e9, kept.error[0] * 1e9) == pytest.approx((90, 3))
    assert (kept.site[0], kept.lon[0], kept.assimilate[0]) == ("DC-8 2024-06-01", -76.5, False)
    assert summarise(path).details["column"] == "CO_MixingRatio_PICARRO"
    assert read_observations(path, CO2).rejected == {"other_species": 1}


def test_codes_are_told_before_scaling(path):
    rows = [(n, 900, cell) for n, cell in enumerate([19_000, -9999, -77777, -88888])]
    reading = read_observations(icartt(path, [ALTITUDE, "CH4, ppbv"], rows, scale=0.1), CH4)
    assert reading.kept.value * 1e9 == pytest.approx([1900])
    assert reading.rejected == {"fill": 1, "beyond_detection": 2}


def test_pressure_altitude_only_fills_gaps(path):
    variables = ["Radar_Alt, m", "Pressure_Altitude, ft", "GPS_ALT, km", "CH4, ppb"]
    icartt(path, variables, [(0, 5, 1000, 0.35, 1900), (10, 5, 1000, -9999, 1900)])
    assert read_observations(path, CH4).kept.altitude == pytest.approx([350, 304.8])


@pytest.mark.parametrize(
    ("clock", "interval", "other", "start", "end"),
    [
        ("Time_Start, seconds", 10, "Index, none", "00:01:00", "00:01:10"),
        ("UTC_mid, s", 10, "Index, none", "00:00:55", "00:01:05"),
        ("UTC, s", 0, "Index, none", "00:01:00", "00:01:00"),
        ("Start_UTC, s", 0, "Stop_UTC, s", "00:01:00", "00:01:40"),
    ],
)
def test_spans_run_on_past_midnight(path, clock, interval, other, start, end):
    icartt(path, [other, ALTITUDE, "CH4, ppb"], [(86_460, 86_500, 900, 1900)], clock, interval)
    kept = read_observations(path, CH4).kept
    expected = times(f"2024-06-02T{start}", f"2024-06-02T{end}")
    assert [*kept.start.tolist(), *kept.end.tolist()] == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("CH4, ppb", "CH4, mg/m3", "no known unit"),
        ("CH4, ppb", "CH4_wet, ppb", "wet air"),
        ("CH4, ppb", "CH4, ppm", "implausible"),
        (ALTITUDE, "Speed, m", "no column of altitude"),
        (ALTITUDE, "GPS_Altitude, hPa", "unknown unit"),
        ("seconds", "hours", "Give seconds"),
        (", 1001", ", 2110", "format 2110"),
        ("2024, 06, 01", "2024, 16, 01", "header is damaged"),
    ],
)
def test_refusals(path, old, new, cause):
    icartt(path, [ALTITUDE, "CH4, ppb"], [(0, 900, 1900)])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_observations(path, CH4)
