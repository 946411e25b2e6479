import numpy as np
import pytest
import xarray as xr

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.observations import read_observations
from fluxwatch.core.units import CH4, CO2
from fluxwatch.errors import InputError
from fluxwatch.transport.sampling import column_weights
from tests.adapters.observations.files import NOON, seen

TIME = {"units": "seconds since 1970-01-01"}


def each(dimension, size, values, unit="1"):
    """A variable that is the same for every observation."""
    values = np.broadcast_to(np.array(values, float), (size, *np.shape(values))).copy()
    return (dimension, "levels")[: values.ndim], values, {"units": unit}


def oco2():
    variables = {
        "xco2": (421, "ppm"), "xco2_uncertainty": (0.5, "ppm"), "xco2_apriori": (415, "ppm"),
        "longitude": (127,), "latitude": (37,), "xco2_quality_flag": (0,),
        "pressure_levels": ([0.1, 450, 900], "hPa"), "pressure_weight": ([0.25, 0.5, 0.25],),
        "xco2_averaging_kernel": ([0.4, 0.9, 1.0],),
        "co2_profile_apriori": ([400, 420, 420], "ppm"),
    }  # fmt: skip
    data = xr.Dataset({name: each("sounding_id", 4, *one) for name, one in variables.items()})
    return data.assign(time=("sounding_id", NOON + np.arange(4.0), TIME))


def mountain_tccon():
    """Two of the levels, which start at sea level, lie under the ground."""
    variables = {
        "xch4": (1.9, "ppm"), "xch4_error": (0.002, "ppm"), "prior_xch4": (1.8, "ppm"),
        "long": (-16.5,), "lat": (28.3,), "zobs": (2.4, "km"), "pout": (0.8 * 1013.25, "hPa"),
        "prior_pressure": ([1, 0.9, 0.7, 0.1], "atm"), "prior_h2o": ([0, 0, 0, 0],),
        "prior_ch4": ([1800] * 4, "ppb"), "ak_xch4": ([1, 1, 1, 0.8],),
        "integration_operator": ([0, 0.1, 0.4, 0.5],),
    }  # fmt: skip
    data = xr.Dataset({name: each("time", 2, *one) for name, one in variables.items()})
    return data.assign(time=("time", NOON + np.arange(2.0), TIME))


def read(data, folder, species):
    data.to_netcdf(folder / "iz.nc")
    return read_observations(folder / "iz.nc", species)


def test_oco2_runs_from_the_ground_up(tmp_path):
    kept = read(oco2(), tmp_path, CO2).kept
    assert kept.layer_edges[0] == pytest.approx([90_000, 67_500, 22_505, 0])
    # 415 + 0.25 * 1.0 * 8 + 0.5 * 0.9 * 2 + 0.25 * 0.4 * -10
    assert seen(kept, np.array([428, 422, 390]) * 1e-6) == pytest.approx([416.9e-6] * 4)
    assert (kept.site[0], kept.covariates[0].tolist()) == ("2024-06-01", [1, 0.2, 37])
    assert np.isnan([kept.height, kept.altitude]).all()


def test_oco2_faults(tmp_path):
    data = oco2()
    data["xco2_quality_flag"][0] = 1
    data["xco2"][1] = data["xco2_averaging_kernel"][2, 1] = -999_999
    assert read(data, tmp_path, CO2).rejected == {"flagged": 1, "fill": 1, "bad_operator": 1}
    assert read(data, tmp_path, CH4).rejected == {"other_species": 4}
    with pytest.raises(InputError, match="lacks the variable pressure_weight"):
        read(data.drop_vars("pressure_weight"), tmp_path, CO2)


def test_oco2_orbits_albedo_and_footprints(tmp_path):
    path, corners = tmp_path / "lite.nc4", ("sounding_id", "vertices")
    oco2().assign(
        vertex_longitude=(corners, np.tile([126.99, 127.01, 127.01, 126.99], (4, 1))),
        vertex_latitude=(corners, np.tile([36.99, 36.99, 37.01, 37.01], (4, 1))),
    ).to_netcdf(path)
    xr.Dataset({"orbit": ("sounding_id", [7, 7, 8, 8])}).to_netcdf(path, "a", group="Sounding")
    xr.Dataset({"albedo_sco2": each("sounding_id", 4, 0.1)}).to_netcdf(path, "a", group="Retrieval")
    kept = read_observations(path, CO2).kept
    assert kept.site.tolist() == ["00007", "00007", "00008", "00008"]
    assert (kept.covariates[0, 1], np.ptp(kept.corner_lon[0])) == pytest.approx((0.1, 0.02))
    assert summarise(path).format == "OCO-2 Lite"


def test_a_tccon_level_under_the_ground_sees_the_lowest_air(tmp_path):
    kept = read(mountain_tccon(), tmp_path, CH4).kept
    weights, _ = column_weights(kept, np.tile([0.8 * 101_325, 0.4 * 101_325, 0], (2, 1)))
    assert weights[0] == pytest.approx([0.5, 0.4])
    assert seen(kept, 1900e-9) * 1e9 == pytest.approx([1890] * 2)


def test_tccon_falls_back_on_pressure_weights(tmp_path):
    data = mountain_tccon()
    data["integration_operator"][1] *= 1.01
    weights = read(data, tmp_path, CH4).kept.weights
    assert weights == pytest.approx(np.array([[0, 0.1, 0.4, 0.4], [0, 0, 0.5, 0.4]]), abs=1e-9)
    absent = read(data.drop_vars("integration_operator"), tmp_path, CH4).kept
    assert absent.weights[0] == pytest.approx(weights[1])


def test_a_tccon_prior_in_the_wrong_unit_is_not_used(tmp_path):
    data = mountain_tccon()
    data["prior_ch4"].attrs["units"] = "ppm"
    assert read(data, tmp_path, CH4).rejected == {"bad_operator": 2}
