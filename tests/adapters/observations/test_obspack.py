import numpy as np
import pytest

from fluxwatch.adapters.observations import read_observations, summarise
from fluxwatch.core.units import CH4, CO2
from fluxwatch.errors import InputError
from tests.adapters.observations.files import NOON, noaa_event, obspack, times

MIDNIGHT = NOON + 12 * 3600


@pytest.fixture(params=["site.nc", "site.txt"])
def path(request, tmp_path):
    return tmp_path / request.param


def span(path):
    kept = read_observations(path, CH4).kept
    return [*kept.start.tolist(), *kept.end.tolist()]


def test_a_row_becomes_an_observation(path):
    kept = read_observations(obspack(path, longitude=233.7), CH4).kept
    assert (kept.dataset[0], kept.site[0], kept.assimilate[0]) == ("obspack", "AMY", True)
    assert (kept.value[0] * 1e9, kept.error[0] * 1e9) == pytest.approx((1900, 2))
    assert (kept.lon[0], kept.height[0], kept.altitude[0]) == pytest.approx((-126.3, 40, 87))
    assert not kept.covariates.any()
    assert span(path) == times("2024-06-01T12:00", "2024-06-01T13:00")


@pytest.mark.parametrize("word", ["middle", "midpoint", "mid-point", "center"])
def test_any_word_for_the_middle_centres_a_span_even_across_midnight(path, word):
    """GEOS-Chem looked for one word only (its issue 2849), and lost such spans (2899)."""
    obspack(path, {"time:comment": f"Reported at the {word} of the interval."}, time=MIDNIGHT)
    assert span(path) == times("2024-06-01T23:30", "2024-06-02T00:30")


def test_a_rows_own_interval_comes_first(path):
    obspack(path, start_time=NOON - 300, midpoint_time=NOON)
    assert span(path) == times("2024-06-01T11:55", "2024-06-01T12:05")


@pytest.mark.parametrize(
    ("attributes", "end"),
    [
        ({"dataset_data_frequency_unit": "day"}, "2024-06-02"),
        ({"dataset_data_frequency": None, "dataset_selection_tag": "monthly"}, "2024-07-01"),
        ({"dataset_project": "surface-flask", "dataset_data_frequency_unit": "week"}, "2024-06-01"),
    ],
)
def test_means_last_their_period_and_flasks_an_instant(path, attributes, end):
    assert span(obspack(path, attributes, time=NOON - 12 * 3600)) == times("2024-06-01", end)


def test_repeat_measurements_are_kept_and_copies_counted(path):
    """Repeated times can be true repeats (OpenGHG's issue 193)."""
    obspack(path, value=[1900, 1900, 1901, 1900], intake_height=[40, 10, 40, 40])
    reading = read_observations(path, CH4)
    assert (len(reading.kept), reading.rejected) == (3, {"repeated": 1})
    obspack(path, {"dataset_project": "surface-flask"}, obspack_num=[1, 2, 2])
    reading = read_observations(path, CH4)
    assert (len(reading.kept), reading.rejected) == (2, {"repeated": 1})


def test_faults_are_counted_and_dated(path):
    obspack(
        path,
        time=NOON + 3600 * np.arange(7),
        value=[1900, 1900, -999.999, -1e34, 1900, 19, 1900],
        qcflag=[".XP", "N..", "...", "...", "...", "...", "..."],
        latitude=[36, 36, 36, 36, -99.99, 36, -9],
        value_unc=-999.999,
    )
    reading = read_observations(path, CH4)
    assert reading.rejected == {"flagged": 1, "fill": 2, "bad_position": 1, "implausible_value": 1}
    assert {reason: len(at) for reason, at in reading.rejected_at.items()} == reading.rejected
    assert reading.rejected_at["flagged"].tolist() == times("2024-06-01T13:30")
    assert reading.kept.error.tolist() == [0, 0]


@pytest.mark.parametrize("flag", ["1", "1.0", "O", "100"])
def test_other_laboratories_flags_reject_nothing(path, flag):
    assert len(read_observations(obspack(path, qcflag=flag), CH4).kept) == 1


def test_heights_stand_in_for_each_other(path):
    fill = -999.999
    obspack(
        path,
        intake_height=[40, fill, fill, fill],
        altitude=[fill, 67, 3500, fill],
        elevation=[47, 47, fill, 47],
    )
    kept = read_observations(path, CH4).kept
    assert kept.height.tolist() == [40, 20, 10, 10]
    assert kept.altitude.tolist() == [87, 67, 3500, 57]


def test_aircraft_are_placed_by_altitude_and_not_assimilated(path):
    obspack(path, {"dataset_project": "aircraft-pfp"}, altitude=[5e3, -1e34], elevation=-999.999)
    reading = read_observations(path, CH4)
    kept = reading.kept
    assert (kept.height[0], kept.altitude[0], kept.assimilate[0]) == (np.inf, 5000, False)
    assert reading.rejected == {"bad_height": 1}


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"value:units": None}, "has no unit"),
        ({"value:units": "ug m-3"}, "no known unit"),
        ({"value:units": "ppb wet"}, "wet air"),
        ({"value:long_name": "mole_fraction_in_wet_air"}, "wet air"),
        ({"value:units": "micromol mol-1"}, "implausible"),
        ({"time:comment": "POSIX time."}, "start or their middle"),
    ],
)
def test_nothing_is_guessed(path, attributes, cause):
    with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
        read_observations(obspack(path, attributes), CH4)


def test_another_gas_is_counted_whatever_its_unit(path):
    obspack(path, {"dataset_parameter": "sf6", "value:units": "ppt"}, value=[11, 12])
    reading = read_observations(path, CH4)
    assert (len(reading.kept), reading.rejected, reading.rejected_at) == (
        0,
        {"other_species": 2},
        {},
    )
    assert summarise(path).details == {"species": "sf6"}


def test_a_file_of_no_rows_is_sound(path):
    reading = read_observations(obspack(path, value=[]), CH4)
    assert (len(reading.kept), reading.rejected) == (0, {})


def test_text_may_give_its_time_in_parts(tmp_path):
    clock = {"year": 2024, "month": 6, "day": [1, 31], "hour": 3, "minute": 0, "second": 0}
    path = obspack(tmp_path / "site.txt", time=None, **clock)
    assert span(path) == times("2024-06-01T03:00", "2024-06-01T04:00")
    assert read_observations(path, CH4).rejected == {"bad_time": 1}


def test_event_text_keeps_pairs_and_parts_gases(tmp_path):
    samples = ["1-99 CO2 421.5 ...", "2-99 CO2 421.5 .X.", "3-99 CO2 500 N..", "1-99 CH4 1990 ..."]
    path = noaa_event(tmp_path / "event.txt", samples)
    reading = read_observations(path, CO2)
    assert reading.kept.value == pytest.approx([421.5e-6] * 2)
    assert reading.rejected == {"other_species": 1, "flagged": 1}
    assert list(reading.rejected_at) == ["flagged"]
    assert summarise(path).mean == pytest.approx(1990)
