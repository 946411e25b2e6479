import numpy as np
import pyproj
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from fluxwatch.adapters.inventory import summarise
from fluxwatch.core.grid import lambert_projection
from fluxwatch.errors import InputError
from tests.adapters.inventory.maps import FLUX, GRID, A, assert_fluxes, fields, kg_per_second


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
