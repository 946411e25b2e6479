import json

import pytest

from fluxwatch.adapters.inventory import summarise
from fluxwatch.errors import InputError
from tests.adapters.inventory.maps import (
    FLUX,
    GRID,
    MONTH_STARTS,
    MONTHLY,
    A,
    B,
    fields,
    on_map,
    times,
)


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
