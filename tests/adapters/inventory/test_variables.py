import numpy as np
import pytest

from fluxwatch.adapters.inventory import summarise
from fluxwatch.errors import InputError
from tests.adapters.inventory.maps import FLUX, GRID, A, B, C, assert_fluxes, fields, notes, on_map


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
