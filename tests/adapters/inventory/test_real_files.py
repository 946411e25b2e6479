import pytest

from fluxwatch.adapters.inventory import summarise
from fluxwatch.errors import InputError
from tests.adapters.inventory.maps import fields, kg_per_second, notes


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
            "satellite/operator_check/*.nc*",
        ],
    )
    def test_other_products_are_not_claimed(self, samples, pattern):
        assert {summarise(path) for path in samples.glob(pattern)} == {None}
