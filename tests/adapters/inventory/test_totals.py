from datetime import date

import pytest

from fluxwatch.adapters.inventory import summarise
from fluxwatch.errors import InputError
from tests.adapters.inventory.maps import (
    GRID,
    MONTH_STARTS,
    MONTHLY,
    A,
    B,
    C,
    assert_fluxes,
    fields,
    notes,
    times,
)


class TestTotals:
    @pytest.mark.parametrize("name", ["ch4_total", "sum", "flux", "total_anthro", "everything"])
    def test_a_total_beside_its_sectors_is_left_out(self, write, name):
        path = write(coal=A, rice=B, **{name: (A + B).astype("f4")})
        assert_fluxes([path], coal=A, rice=B)
        assert name in notes(path)
        assert summarise(path).details["totals_left_out"] == [name]

    def test_two_totals_and_a_subtotal(self, write):
        whole = A + B + C
        path = write(
            coal_deep=A, coal_open=B, coal_total=A + B, rice=C, ch4_total=whole, OCH4_TOTAL=whole
        )
        assert_fluxes([path], coal_deep=A, coal_open=B, rice=C)

    def test_sectors_that_only_resemble_totals_stay(self, write):
        assert_fluxes([write(coal_total=A, rice=B)], coal_total=A, rice=B)
        assert_fluxes([write(coal=A, oil=A, rice=0 * A)], coal=A, oil=A, rice=0 * A)

    def test_what_the_sectors_lack_is_other(self, write):
        assert_fluxes([write(coal=A, total=A + B)], coal=A, other=B)
        assert_fluxes([write(coal=A, other=B, total=A + B + C)], coal=A, other=B + C)

    def test_a_remainder_in_one_month_is_found(self, write):
        total = MONTHLY.copy()
        total[6] += B
        path = write(time=times(MONTH_STARTS), coal=MONTHLY, total=total)
        assert_fluxes([path], coal=7 * A, other=B)
        assert_fluxes([path], date(2022, 1, 1), coal=A, other=0 * B)

    def test_a_total_smaller_than_its_sectors_is_noted(self, write):
        path = write(coal=A, rice=A, total=1.6 * A)
        assert_fluxes([path], coal=A, rice=A)
        assert "exceed it by 25.0%" in notes(path)

    def test_a_total_alone(self, write):
        assert_fluxes([write(ch4_total=A, OCH4_TOTAL=A)], total=A)

    def test_each_file_may_have_its_own_total(self, write):
        human = write("ch4_a.nc", coal=A, total=A + B)
        natural = write("ch4_b.nc", lon=GRID.x + 1, lakes=B, total=B + C)
        assert_fluxes([human, natural], coal=A, lakes=B, other=B, other_2=C)

    def test_totals_that_share_only_some_sectors_are_refused(self, write):
        first = write("ch4_2020.nc", coal=A, total=A + B)
        with pytest.raises(InputError, match="different sectors"):
            fields(first, write("ch4_2021.nc", coal=A, rice=B, total=A + B))

    def test_a_lone_total_includes_only_sectors_that_fit_in_it(self, write):
        total, coal = write("ch4_all.nc", total=A + B), write("ch4_coal.nc", coal=A)
        wetlands = write("ch4_wet.nc", wetlands=4 * C)
        assert_fluxes([total, coal, wetlands], coal=A, other=B, wetlands=4 * C)
        assert_fluxes([total, wetlands], total=A + B, wetlands=4 * C)
        assert "added" in notes(total, wetlands)
