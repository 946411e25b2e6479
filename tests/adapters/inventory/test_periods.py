from datetime import date, timedelta

import numpy as np
import pytest

from fluxwatch.adapters.inventory import Inventory, summarise
from fluxwatch.core.units import CH4
from fluxwatch.errors import InputError
from tests.adapters.inventory.maps import (
    FLUX,
    MONTH_STARTS,
    MONTHLY,
    A,
    B,
    C,
    assert_fluxes,
    fields,
    kg_per_second,
    notes,
    on_map,
    times,
)


class TestTime:
    @pytest.mark.parametrize(
        "time",
        [
            times(MONTH_STARTS),
            times((MONTH_STARTS + 14.5) * 24, "hours since 2022-01-01 00:00:00"),
            times(MONTH_STARTS + 274 * 365, "days since 1750-01-01", calendar="365_day"),
            times(np.arange(12) * 30 + 15, calendar="360_day"),
            times(np.arange(12) + 12.5, "months since 2021-01-01"),
            times(MONTH_STARTS, "days since 0000-01-01", calendar="noleap"),
        ],
    )
    def test_each_day_takes_its_month(self, write, time):
        path = write(time=time, rice=MONTHLY)
        for day in date(2022, 1, 1), date(2022, 7, 31), date(2024, 2, 29), date(2024, 3, 1):
            assert_fluxes([path], day, rice=day.month * A)

    def test_an_axis_of_months_holds_in_any_year(self, write):
        path = write(rice=(("month", "lat", "lon"), MONTHLY, FLUX))
        assert_fluxes([path], rice=7 * A)
        assert notes(path) == ""

    @pytest.mark.parametrize("july_ends", [212, 211])
    def test_bounds_overrule_stamps(self, write, july_ends):
        edges = ("time", "side"), [[151, 181], [181, july_ends]]
        path = write(time=times([181, 212], bounds="edges"), edges=edges, rice=np.stack([A, B]))
        assert_fluxes([path], date(2022, 7, 31), rice=B)
        assert notes(path, day=date(2022, 7, 31)) == ""

    @pytest.mark.parametrize(
        ("calendar", "leap_day", "march"), [("noleap", 1, 2), ("360_day", 2, 4)]
    )
    def test_daily_values_around_a_leap_day(self, write, calendar, leap_day, march):
        time = times([0.5, 1.5, 2.5, 3.5], "days since 2024-02-28", calendar=calendar)
        path = write(time=time, fire=MONTHLY[:4])
        assert_fluxes([path], date(2024, 2, 29), fire=leap_day * A)
        assert_fluxes([path], date(2024, 3, 1), fire=march * A)

    def test_hours_are_averaged_over_the_day(self, write):
        path = write(time=times(np.arange(12) * 6 + 3, "hours since 2022-07-21"), fire=MONTHLY)
        assert_fluxes([path], fire=6.5 * A)

    @pytest.mark.parametrize(
        ("unit", "months", "tonnes"), [("t/month", np.arange(1, 13), 78), ("t/yr", np.ones(12), 1)]
    )
    @pytest.mark.parametrize("year", [2022, 2024])
    def test_amounts_keep_their_annual_total(self, write, unit, months, tonnes, year):
        amounts = months[:, None, None] * A / A.sum()
        path = write(time=times(MONTH_STARTS, calendar="365_day"), rice=on_map(amounts, units=unit))
        inventory, kilograms = Inventory([path], CH4), 0
        for month in range(1, 13):
            first = date(year, month, 1)
            length = (first + timedelta(31)).replace(day=1) - first
            [(_, field, _)] = inventory.read(inventory.select(first))
            kilograms += kg_per_second(field) * length.total_seconds()
        assert kilograms == pytest.approx(1e3 * tonnes)
        assert summarise(path).details["total_tg_per_year"] == pytest.approx(kilograms / 1e9)

    def test_the_nearest_year_stands_in_with_a_note(self, edgar):
        paths = edgar("AGS", MONTHLY, 2015), edgar("AGS", 2 * MONTHLY, 2020)
        assert_fluxes(paths, date(2016, 3, 9), ags=3 * A)
        assert_fluxes(paths, ags=14 * A)
        assert "2020-07" in notes(*paths)
        assert notes(*paths, day=date(2020, 7, 1)) == ""

    def test_files_of_one_stamp_each_form_a_series(self, write):
        paths = [
            write(f"ch4_{name}.nc", time=times([start]), rice=flux[None])
            for name, start, flux in (("jan", 0, A), ("feb", 31, B), ("mar", 59, C))
        ]
        assert_fluxes(paths, date(2022, 2, 28), rice=B)
        assert_fluxes(paths, date(2022, 12, 1), rice=A)

    def test_selections_are_equal_while_the_fluxes_are(self, edgar):
        inventory = Inventory([edgar("AGS", MONTHLY), edgar("ENF", B)], CH4)
        days = [date(2023, 6, 1) + timedelta(n) for n in range(61)]
        assert len({inventory.select(day) for day in days}) == 2

    @pytest.mark.parametrize("other", [{"time": times([181]), "coal": B[None]}, {"coal": B}])
    def test_one_sector_twice_names_both_files(self, write, other):
        first = write("ch4_a.nc", time=times(MONTH_STARTS), coal=MONTHLY)
        with pytest.raises(InputError) as caught:
            fields(first, write("ch4_b.nc", **other))
        assert "ch4_a.nc" in str(caught.value)
        assert "ch4_b.nc" in str(caught.value)

    @pytest.mark.parametrize(
        "time",
        [times([0, 31], "days since then"), times([0, 31], calendar="lunar"), times([0, np.nan])],
    )
    def test_unreadable_times_are_refused(self, write, time):
        with pytest.raises(InputError, match="times cannot be read"):
            fields(write(time=time, rice=MONTHLY[:2]))
