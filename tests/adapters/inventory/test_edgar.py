from datetime import date

import numpy as np
import pytest

from fluxwatch.adapters.inventory import Inventory, summarise
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import CH4
from fluxwatch.errors import InputError
from tests.adapters.inventory.maps import (
    DAY,
    GRID,
    MONTH_STARTS,
    MONTHLY,
    A,
    B,
    C,
    assert_fluxes,
    fields,
    notes,
    on_map,
    times,
)


class TestEdgar:
    def test_written_files_are_read_back(self, edgar):
        paths = edgar("ENF", A), edgar("SWD_LDF", MONTHLY)
        assert paths[0].name == "EDGAR_2024_GHG_CH4_2022_ENF_flx.nc"
        assert fields(*paths)["enf"].grid == GRID
        assert_fluxes(paths, enf=A, swd_ldf=7 * A)
        assert summarise(paths[0]).format == "EDGAR"

    def test_old_names_give_sector_year_and_month(self, write):
        paths = [
            write("v6.0_CH4_2018_6_AGS.0.1x0.1.nc", emi_ch4=A),
            write("v6.0_CH4_2018_7_AGS.0.1x0.1.nc", emi_ch4=B),
            write("v7.0_FT2021_CH4_2019_PRO_COAL.0.1x0.1.nc", emi_ch4=C),
        ]
        assert_fluxes(paths, ags=B, pro_coal=C)
        assert "ags; its values for 2018-07" in notes(*paths)

    def test_tonnes_are_per_cell_and_period(self, write):
        attrs = {"units": "Tonnes", "substance": "CH4", "year": "2022"}
        name = "EDGAR_2024_GHG_CH4_2022_{}_emi.nc"
        yearly = write(name.format("ENF"), emissions=on_map(A * GRID.area * 31_536, **attrs))
        tonnes = on_map(MONTHLY * GRID.area * 31 * 86.4, **attrs)
        monthly = write(name.format("bkl_WASTE"), time=times(MONTH_STARTS + 14), emissions=tonnes)
        assert_fluxes([yearly, monthly], enf=A, waste=7 * A)

    def test_totals_and_parents_are_left_out(self, edgar):
        parts = [edgar("PRO_COAL", A), edgar("PRO_OIL", B), edgar("ENF", C)]
        paths = [*parts, edgar("PRO_FFF", A + B), edgar("TOTALS", A + B + C)]
        assert_fluxes(paths, enf=C, pro_coal=A, pro_oil=B)
        assert set(Inventory(paths, CH4).select(DAY).paths) == set(parts)
        assert_fluxes([paths[0], *paths[3:]], pro_coal=A, other=B + C)

    def test_totals_do_not_include_other_inventories(self, edgar, write):
        assert_fluxes([edgar("TOTALS", A), write(wetlands=A / 2)], total=A, wetlands=A / 2)

    def test_yearly_totals_keep_the_seasons_of_monthly_sectors(self, edgar):
        mean = np.average(MONTHLY, axis=0, weights=np.diff([*MONTH_STARTS, 365]))
        paths = edgar("AGS", MONTHLY), edgar("TOTALS", mean + B)
        assert_fluxes(paths, date(2022, 12, 5), ags=12 * A, other=B)

    def test_totals_on_another_grid_are_refused(self, edgar):
        shifted = Grid(GRID.x_edges + 1, GRID.y_edges)
        with pytest.raises(InputError, match="another grid"):
            fields(edgar("ENF", A), edgar("TOTALS", A + B, grid=shifted))

    def test_stamps_that_contradict_the_year_are_refused(self, write):
        stamps = times(MONTH_STARTS, "days since 2395-01-01")
        with pytest.raises(InputError, match=r"2018.*2395"):
            fields(write("v6.0_CH4_2018_AGS.0.1x0.1.nc", time=stamps, emi_ch4=MONTHLY))
