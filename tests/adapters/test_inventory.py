import json
from datetime import date, timedelta

import numpy as np
import pyproj
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from fluxwatch.adapters.inventory import Inventory, summarise
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.core.units import CH4
from fluxwatch.errors import InputError
from fluxwatch.synthetic.formats.edgar import write_edgar

GRID = Grid.from_box(10, 40, 14, 43, 1.0)
DAY = date(2022, 7, 22)
FLUX = {"units": "kg m-2 s-1"}
A, B, C = np.random.default_rng(0).uniform(1e-10, 1e-9, (3, *GRID.shape))
MONTHLY = np.arange(1, 13)[:, None, None] * A
MONTH_STARTS = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])


@pytest.fixture
def write(tmp_path):
    """Write a file. A bare array is a flux on ``([time,] lat, lon)``."""

    def write(name="ch4.nc", attrs=None, file_format="NETCDF4", **variables):
        for key, value in variables.items():
            if isinstance(value, np.ndarray) and value.ndim > 1:
                variables[key] = ("time", "lat", "lon")[-value.ndim :], value, FLUX
        axes = {} if "x" in variables else {"lat": GRID.y, "lon": GRID.x}
        xr.Dataset(axes | variables, attrs=attrs).to_netcdf(tmp_path / name, format=file_format)
        return tmp_path / name

    return write


@pytest.fixture
def edgar(tmp_path):
    def edgar(sector, flux, year=2022, grid=GRID):
        return write_edgar(tmp_path, sector=sector, year=year, grid=grid, flux=flux)

    return edgar


def on_map(values, **attrs):
    return ("time", "lat", "lon")[-values.ndim :], values, attrs


def times(offsets, units="days since 2022-01-01", **attrs):
    return "time", np.asarray(offsets, dtype=float), {"units": units, **attrs}


def fields(*paths, day=DAY):
    inventory = Inventory(paths, CH4)
    read = {name: field for name, field, _ in inventory.read(inventory.select(day))}
    assert tuple(read) == inventory.sectors
    return read


def assert_fluxes(paths, day=DAY, **expected):
    read = fields(*paths, day=day)
    assert list(read) == sorted(expected)
    for sector, values in expected.items():
        assert_allclose(read[sector].values, values, rtol=1e-5)


def notes(*paths, day=DAY):
    return " ".join(Inventory(paths, CH4).select(day).notes)


def kg_per_second(field):
    return (field.values * field.grid.area).sum()


class TestGrids:
    def test_long_names_north_first_any_order_and_nan_fill(self, tmp_path):
        stored = A.copy()
        stored[0, 1] = np.nan
        path = tmp_path / "ch4.nc"
        fire = ("longitude", "latitude"), stored[::-1, ::-1].T, FLUX
        axes = {"latitude": GRID.y[::-1], "longitude": GRID.x[::-1]}
        xr.Dataset({"fire": fire}, axes).to_netcdf(path)
        assert fields(path)["fire"].grid == GRID
        assert_fluxes([path], fire=np.nan_to_num(stored))
        summary = summarise(path)
        assert (summary.kept, summary.rejected) == (11, {"missing_value": 1})
        assert summary.mean == pytest.approx(np.nanmean(stored), abs=0)

    @pytest.mark.parametrize(
        ("lon", "west", "order"),
        [
            ([178.5, 179.5, -179.5, -178.5], 178, [0, 1, 2, 3]),
            ([-179.5, -178.5, 178.5, 179.5], 178, [2, 3, 0, 1]),
            ([0.5, 1.5, 358.5, 359.5], -2, [2, 3, 0, 1]),
            ([260.5, 261.5, 262.5, 263.5], -100, [0, 1, 2, 3]),
        ],
    )
    def test_longitude_conventions(self, write, lon, west, order):
        field = fields(write(lon=lon, coal=A))["coal"]
        assert_array_equal(field.grid.x_edges, west + np.arange(5))
        assert_array_equal(field.values, A[:, order])

    def test_float32_coordinates_give_the_exact_grid(self, write):
        lon = (0.05 + 0.1 * np.arange(3600)).astype("f4")
        grid = fields(write(lon=lon, coal=np.zeros((3, 3600))))["coal"].grid
        assert_allclose(grid.x_edges, np.arange(3601) / 10, rtol=0, atol=1e-9)

    def test_poles_and_a_repeated_meridian_cover_the_earth_once(self, write):
        lat, lon = np.linspace(-90, 90, 7), np.linspace(-180, 180, 13)
        field = fields(write(lat=lat, lon=lon, coal=np.full((7, 13), 1e-9)))["coal"]
        assert kg_per_second(field) == pytest.approx(1e-9 * 4 * np.pi * 6.371e6**2)

    def test_bounds_decide_the_edges(self, write):
        lat = "lat", [42.5, 41.5, 40.5], {"bounds": "edges"}
        edges = ("lat", "side"), [[44, 42.2], [42.2, 41], [41, 40]]
        grid = fields(write(lat=lat, edges=edges, coal=A))["coal"].grid
        assert_array_equal(grid.y_edges, [40, 41, 42.2, 44])

    @pytest.mark.parametrize("lat", [[40, 41, 50], [40, 40, 41], [40, np.nan, 42], [90, 91, 92]])
    def test_broken_coordinates_are_refused(self, write, lat):
        with pytest.raises(InputError, match="'lat'"):
            fields(write(lat=lat, coal=A))

    @pytest.mark.parametrize("stated", ["attributes", "measures", None])
    def test_projected_flux_keeps_the_mass_of_its_stated_area(self, write, stated):
        system = pyproj.CRS(lambert_projection((30, 60), 10, 45))
        attrs = {**FLUX, "grid_mapping": "crs"}
        if stated == "measures":
            attrs["cell_measures"] = "area: size"
        path = write(
            attrs={"XCELL": 1e4, "YCELL": 1e4} if stated == "attributes" else None,
            x=("x", [5, 15, 25, 35], {"units": "km"}),
            y=("y", [25, 15, 5], {"units": "km"}),
            crs=((), 0, system.to_cf()),
            size=(("y", "x"), np.full(A.shape, 100), {"units": "km2"}),
            coal=(("y", "x"), A, attrs),
        )
        # Midway between these parallels the map is 0.9657 of true size.
        true_to_map = 1 if stated else 1 / 0.9657**2
        field = fields(path)["coal"]
        assert kg_per_second(field) == pytest.approx(A.sum() * 1e8 * true_to_map, rel=2e-4)
        assert field.grid.contains(np.array(10.2), np.array(45.1))

    def test_projected_grid_needs_its_mapping(self, write):
        with pytest.raises(InputError, match="grid_mapping"):
            fields(write(x=[1, 2, 3, 4], y=[1, 2, 3], coal=(("y", "x"), A, FLUX)))


class TestVariables:
    def test_only_emissions_of_the_gas_are_sectors(self, write):
        path = write(
            ch4_sector_livestock=A,
            EmisCH4_SoilAbsorb=-B,
            co2_power=C,
            ch4_livestock_uncertainty=A / 2,
            land_mask=on_map(np.ones(A.shape)),
            AREA=on_map(GRID.area, units="m2"),
            elevation=on_map(A, units="m"),
        )
        assert_fluxes([path], livestock=A, soilabsorb=-B)
        assert "CO2" in notes(path)
        assert "uncertainty" in notes(path)

    @pytest.mark.parametrize(
        "attrs", [{}, {"units": "UNKNOWN"}, {"units": "kg"}, {"units": "kg C m-2 s-1"}]
    )
    def test_a_sector_with_a_doubtful_unit_is_refused_not_skipped(self, write, attrs):
        with pytest.raises(InputError, match="'rice'"):
            fields(write(coal=A, rice=on_map(B, **attrs)))

    def test_a_mass_is_an_emission_whatever_its_name(self, write):
        with pytest.raises(InputError, match="'urban_area'"):
            fields(write(coal=A, urban_area=on_map(B, units="kg per fortnight")))

    def test_inspection_refuses_a_lone_emission_without_a_unit(self, write):
        with pytest.raises(InputError, match="no unit"):
            summarise(write(emi_ch4=on_map(A)))

    @pytest.mark.parametrize(
        ("name", "contents"),
        [
            ("ch4.nc", {"emi_co2": A}),
            ("a.nc", {"fluxes": on_map(A, substance="HFC-134a", **FLUX)}),
            ("a.nc", {"solvents": on_map(A, long_name="Non-methane VOC emission", **FLUX)}),
            ("CEDS_CO_2019.nc", {"ene": A}),
            ("a.nc", {"fossil": A, "attrs": {"url": "http://carbontracker.invalid"}}),
        ],
    )
    def test_another_gas_is_never_methane(self, write, name, contents):
        path = write(name, **contents)
        with pytest.raises(InputError, match="only CH4"):
            fields(path)

    def test_an_unnamed_gas_is_noted(self, write):
        assert "names no gas" in notes(write("prior.nc", coal=A))

    @pytest.mark.parametrize(
        "labels",
        [
            ["Coal", "Waste water", "Total"],
            np.array([b"Coal", b"Waste water", b"Total"]),
            ("sector", [0, 1, 2], {"flag_meanings": "coal waste_water total"}),
            ("sector", [0, 1, 2], {"ids": "0: Coal; 1: Waste water; 2: Total"}),
        ],
    )
    def test_sector_axis(self, write, labels):
        flux = ("sector", "lat", "lon"), np.stack([A, B, A + B]), FLUX
        assert_fluxes([write(sector=labels, ch4_em_anthro=flux)], coal=A, waste_water=B)

    @pytest.mark.parametrize(
        ("axis", "maps", "expected"),
        [
            ("lev", [A, B], A + B),
            ("model", [A, B, A * np.nan], (A + B) / 2),
            ("anything", [A], A),
        ],
    )
    def test_further_axes(self, write, axis, maps, expected):
        flux = ("lat", axis, "lon"), np.stack(maps, axis=1), FLUX
        assert_fluxes([write(wetland_CH4_emissions=flux)], wetland=expected)

    def test_an_unknown_axis_is_refused(self, write):
        with pytest.raises(InputError, match="'scenario'"):
            fields(write(coal=(("scenario", "lat", "lon"), np.stack([A, B]), FLUX)))

    def test_undeclared_fill_is_refused(self, write):
        with pytest.raises(InputError, match="_FillValue"):
            fields(write(coal=np.where(A > 5e-10, -9999, A)))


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


class TestFiles:
    @pytest.mark.parametrize("file_format", ["NETCDF4", "NETCDF3_CLASSIC"])
    def test_a_cut_file_is_named(self, write, file_format):
        path = write(file_format=file_format, time=times(MONTH_STARTS), rice=MONTHLY)
        path.write_bytes(path.read_bytes()[:-500])
        for read in (fields, summarise):
            with pytest.raises(InputError, match=r"ch4\.nc.*cut"):
                read(path)

    @pytest.mark.parametrize("contents", [b"", b"<html>Not found</html>"])
    def test_what_is_not_netcdf(self, tmp_path, contents):
        path = tmp_path / "ch4.nc"
        path.write_bytes(contents)
        assert summarise(path) is None
        with pytest.raises(InputError, match=r"ch4\.nc"):
            fields(path)

    @pytest.mark.parametrize(
        "contents",
        [{"ie": on_map(A, long_name="Moisture flux", **FLUX)}, {"ch4": on_map(A, units="ppb")}],
    )
    def test_weather_and_concentrations_are_no_inventories(self, write, contents):
        path = write(**contents)
        assert summarise(path) is None
        with pytest.raises(InputError, match="no gridded emissions"):
            fields(path)

    def test_summary_gives_each_sector_and_is_fit_for_json(self, write):
        summary = summarise(write("ch4_2019.nc", coal=A, rice=B, total=A + B))
        details = json.loads(json.dumps(summary.details))
        coal, rice = ((flux * GRID.area).sum() * 0.031536 for flux in (A, B))
        assert details["sectors"] == pytest.approx({"coal": coal, "rice": rice})
        assert details["total_tg_per_year"] == pytest.approx(coal + rice)
        assert details["period"] == ["2019-01-01", "2019-12-31"]
        assert details["extent"] == {"west": 10, "south": 40, "east": 14, "north": 43}


@pytest.mark.real
class TestRealFiles:
    def test_bowen_prior(self, samples):
        path = samples / "cases/bowen_ch4/prior-emissions.nc"
        read = fields(path)
        assert len(read) == 12
        assert sum(map(kg_per_second, read.values())) == pytest.approx(6.57784, abs=1e-5)
        lon, lat = read["livestock"].grid.centres
        assert (lon[0, 0], lat[0, 0]) == pytest.approx((148.24782, -23.72911), abs=1e-5)
        assert "2022-12-07" in notes(path)
        assert summarise(path).details["totals_left_out"] == ["ch4_total", "OCH4_TOTAL"]

    @pytest.mark.parametrize(
        ("name", "product", "total", "within"),
        [
            ("edgar_v6_coarse/v6.0_CH4_2015_TOTALS.5.3x5.1.nc", "EDGAR", 411.7, 0.05),
            ("ch4-anthro_EUROPE_2012.nc", "CF inventory", 74.15, 0.005),
        ],
    )
    def test_totals(self, samples, name, product, total, within):
        summary = summarise(samples / "gridded/inventory" / name)
        assert summary.format == product
        assert summary.details["sectors"] == pytest.approx({"total": total}, abs=within)

    def test_coal(self, samples):
        path = samples / "gridded/inventory/china_coal_ch4/coal_ch4_2019_0p25_derived.nc"
        expected = {"abandoned": 4.770, "active_underground": 14.309}
        assert summarise(path).details["sectors"] == pytest.approx(expected, abs=5e-4)
        field = fields(path)["active_underground"]
        peak = [degrees.flat[field.values.argmax()] for degrees in field.grid.centres]
        assert peak == [113.625, 37.875]

    @pytest.mark.parametrize("pattern", ["CT2015*", "edgar_v6_coarse/*CO2*"])
    def test_carbon_dioxide_is_refused(self, samples, pattern):
        [path] = (samples / "gridded/inventory").glob(pattern)
        with pytest.raises(InputError, match=r"CO2.*only CH4"):
            fields(path)

    @pytest.mark.parametrize(
        "pattern",
        [
            "gridded/era5/old_alps_month/*",
            "gridded/geoschem/*",
            "gridded/cmaq/emis_record*",
            "gridded/inventory/meic_27km/*",
            "satellite/operator_check/*.nc*",
        ],
    )
    def test_other_products_are_not_claimed(self, samples, pattern):
        assert {summarise(path) for path in samples.glob(pattern)} == {None}
