import json
from datetime import date

import numpy as np
import pytest
import xarray as xr

from fluxwatch.adapters.cams import serves
from fluxwatch.adapters.mixture import mixture_times, open_mixture
from fluxwatch.adapters.sources.web import ServiceError
from fluxwatch.adapters.waccm import FORECAST
from fluxwatch.config.roles import BOUNDARIES
from fluxwatch.core.interpolate import levels_on
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import InputError
from fluxwatch.jobs.files import matching
from tests.sources.conftest import REACTING
from tests.stand_ins import inflow
from tests.stand_ins.server import as_file
from tests.stand_ins.services import MAKING, made

DAY = Window.of_day(date(2024, 6, 1))
NAME = f"{date(2024, 6, 1):{FORECAST}}"


@pytest.fixture(autouse=True)
def _serving(services):
    answer, others = services.answer, services.answer._result

    def result(job):
        dataset, request, _ = answer.jobs[job]
        is_own = dataset == inflow.COMPOSITION
        return made(composition, answer.folder, json.dumps(request)) if is_own else others(job)

    answer._result = result


def composition(folder, request):
    return inflow.cams(folder, json.loads(request))


@pytest.fixture
def whole(tmp_path):
    with MAKING:
        inflow.waccm(tmp_path, NAME)
    return tmp_path / NAME


def serve(services, content):
    services.answer._waccm = lambda request, path: as_file(
        request, content * (path == NAME) or None, "1"
    )


def on_grid(path, grid):
    pressure = np.multiply.outer([98_000, 50_000, 10_000.0], np.ones(grid.shape))
    with open_mixture(path) as mixture:
        fields = [mixture.read(name, 3) for name in mixture.species]
    return [levels_on(field, grid, pressure, pressure[0] + 2_000) for field in fields]


@pytest.mark.parametrize(
    ("box", "form"),
    [([170, -25, -170, -10], "NETCDF3_64BIT"), ([-10, 40, 10, 60], "NETCDF3_64BIT_DATA")],
)
def test_parts_of_waccm_give_the_same_as_the_whole(connect, services, whole, box, form):
    data = xr.load_dataset(whole, decode_cf=False)
    data.to_netcdf(whole, engine="netcdf4", format=form, unlimited_dims=["time"])
    serve(services, whole.read_bytes())
    source, store = connect("waccm", REACTING | {"domain.bbox": box})
    (missing,) = source.fetch(DAY)
    assert missing.startswith("WACCM for 2024-06-02 could not be had")
    (part,) = matching([store.folder])
    assert mixture_times(part).tolist() == (DAY.start + np.arange(0, 24, 6) * HOUR).tolist()
    np.testing.assert_allclose(on_grid(part, store.grid), on_grid(whole, store.grid), rtol=1e-5)
    assert xr.load_dataset(part).sizes["lev"] == 7  # the first above 100 hPa is the last
    assert all("range" in one.headers for one in services.requests)
    services.requests.clear()
    source.fetch(DAY)
    assert not services.asked(NAME)


def test_a_day_that_is_gone_is_no_failure(connect):
    source, store = connect("waccm", REACTING)
    old = Window.of_day(date(2022, 8, 1))
    assert [" is not there" in text for text in source.fetch(old)] == [True, True]
    assert not matching([store.folder])
    assert source.probe(DAY) == "2024-06-08 has 27 of the 27 gases, 3 MB a day"
    assert "2022-08-01 is not there" in source.probe(old)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1000], "is cut short"),
        (lambda content: content[:100], "damaged header"),
        (lambda content: content[:-900_000] + bytes(900_000), "came, but its median"),
    ],
)
def test_a_damaged_waccm_file_is_not_kept(connect, services, whole, damage, cause):
    serve(services, damage(whole.read_bytes()))
    source, store = connect("waccm", REACTING)
    assert cause in source.fetch(DAY)[0]
    assert not matching([store.folder])


def test_a_server_of_another_format_fails(connect, services):
    serve(services, b"\x89HDF" + bytes(100))
    with pytest.raises(ServiceError, match="not classic netCDF"):
        connect("waccm", REACTING)[0].fetch(DAY)


def test_cams_gives_chemistry_beside_methane(connect, tmp_path):
    source, store = connect("cams", REACTING)
    assert source.fetch(DAY) == []
    paths = matching([store.folder])
    by_role = {role: [path for path in paths if serves(role, path)] for role in BOUNDARIES}
    assert [len(some) for some in by_role.values()] == [2, 0, 2]
    assert all(serves(role, tmp_path / "cams.mine.nc") for role in BOUNDARIES)
    before, own = by_role["chemistry_boundary"]
    assert (mixture_times(before)[-1], mixture_times(own)[-1]) == (DAY.start, DAY.end)
    with open_mixture(own, store.grid) as mixture:
        ppb = {name: 1e9 * mixture.read(name, 0).values[0].mean() for name in mixture.species}
    expected = {"O3": 35, "CO": 120, "NO2": 0.3, "NO": 0.05, "PAN": 0.2, "H2O2": 1.5, "HCHO": 0.7}
    expected |= {"MOOH": 0.4, "ISOP": 0.1, "FVOC": 0.08, "SVOC": 0.25, "OVOC": 0.11}
    assert ppb == pytest.approx(expected, rel=1e-3)

    data = xr.load_dataset(own, decode_cf=False)
    data.assign(no2=data.no2.assign_attrs(units="ug m-3")).to_netcdf(own)
    with pytest.raises(InputError, match="'no2' is in 'ug m-3'"):
        mixture_times(own)


def test_beside_waccm_cams_is_not_asked_for_chemistry(connect, services):
    source, store = connect("cams", REACTING | {"sources.waccm.url": f"{services.url}/waccm"})
    source.fetch(DAY)
    assert [path.name[:8] for path in matching([store.folder])] == ["cams.ch4"] * 2
