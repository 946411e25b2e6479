import json
from datetime import date

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.vegetation import VegetationMaps, read_parameters
from fluxwatch.core.grid import Grid, lambert_projection
from fluxwatch.errors import InputError
from fluxwatch.transport.biosphere import CLASSES
from tests.adapters.flux_files import GRID, even, stamps, write

DAY = date(2022, 7, 3)
PAIR = Grid.from_box(10, 40, 12, 41, 2.0)  # one cell over two of the files'
SHARES = [0.1, 0, 0, 0, 0, 0.5, 0, 0.4]
ENDS = {"evi_min": 0.1, "evi_max": 0.8, "lswi_min": -0.1, "lswi_max": 0.5}


def variables(**changes):
    usual = {
        "vegetation_fraction": even(SHARES, "1", ("class",)),
        "evi": even([0.2, 0.6, 0.4], "1"),
        "lswi": even([0.1, 0.3, -0.1], "1"),
        "time": stamps([0, 8, 16], "days since 2022-07-01"),
    }
    return {name: value for name, value in (usual | changes).items() if value is not None}


def on(folder, day=DAY, grid=PAIR, **changes):
    path = write(folder / "vegetation.nc", **variables(**changes))
    vegetation, files, notes = VegetationMaps([path], grid).on(day)
    assert files == [path]
    return vegetation, " ".join(notes)


@pytest.mark.parametrize(
    ("day", "evi", "note"),
    [
        (DAY, 0.3, ""),
        (date(2022, 7, 9), 0.6, ""),
        (date(2022, 7, 20), 0.4, ""),
        (date(2024, 7, 13), 0.5, "those for 2022-07-13"),
        (date(2022, 10, 1), 0.4, "those for 2022-07-17"),
    ],
)
def test_days_between_and_beyond_the_stamps(tmp_path, day, evi, note):
    vegetation, notes = on(tmp_path, day)
    assert_allclose(vegetation.fraction[:, 0, 0], SHARES[:7])
    crop = [getattr(vegetation, name)[5, 0, 0] for name in ("evi", *ENDS)]
    assert_allclose(crop, [evi, 0.2, 0.6, -0.1, 0.3])
    assert note in notes
    assert ("not cover" in notes) == bool(note)
    assert "range rests on 2022-07-01 to 2022-07-17" in notes


def test_indices_are_weighted_by_their_class(tmp_path):
    fraction, evi = even([0] * 7, "%", ("class",)), even([0.2] * 7, "1", ("class",))
    fraction[1][5, 0, :2], evi[1][5, 0, 1] = (10, 30), 0.6
    ends = {name: even(value, "1") for name, value in ENDS.items()}
    maps = {"vegetation_fraction": fraction, "evi": evi, "lswi": even(0.1, "1"), **ends}
    vegetation, notes = on(tmp_path, time=None, **maps)
    assert_allclose([vegetation.fraction[5], vegetation.evi[5]], [[[0.2]], [[0.5]]])
    assert (vegetation.evi_max[5].item(), notes) == (pytest.approx(0.8), "")


def test_north_first_with_labelled_classes(tmp_path):
    data = xr.Dataset(variables(), {"lat": GRID.y, "lon": GRID.x, "class": [*CLASSES, "other"]})
    data.vegetation_fraction[0, 2, 3] = 0.3
    backward = slice(None, None, -1)
    data.isel({"lat": backward, "class": backward}).to_netcdf(tmp_path / "a.nc")
    vegetation, _, _ = VegetationMaps([tmp_path / "a.nc"], Grid.from_box(12, 41, 14, 43, 1)).on(DAY)
    assert_allclose(vegetation.fraction[0], [[0.1, 0.1], [0.1, 0.3]])


def test_gaps_are_filled_and_noted(tmp_path):
    maps = variables()
    maps["evi"][1][0, 0, 0] = np.nan  # the next stamp serves
    maps["evi"][1][:, 0, 1] = np.nan  # the domain's mean serves
    maps["vegetation_fraction"][1][:, 0, 3] = np.nan
    vegetation, notes = on(tmp_path, grid=Grid.from_box(10, 40, 14, 41, 1.0), **maps)
    assert_allclose(vegetation.evi[5, 0, :3], [0.6, 0.45, 0.3])
    assert np.isfinite(vegetation.greenness).all()
    assert "25.0% of the domain" in notes
    assert "33.3% of the vegetation" in notes


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"evi": even([2000, 6000, 4000], "1")}, "between -1 and 1"),
        ({"vegetation_fraction": even([10] * 7, "1", ("class",))}, "add up to one"),
        ({"vegetation_fraction": even([0.1] * 5, "1", ("class",))}, "7 or 8 classes"),
        ({"lswi": None}, "no lswi"),
        ({"evi": even(0.3, "1")}, "one time only.*evi_min and evi_max"),
        ({"time": None}, "no dates"),
        ({"grid": Grid.from_box(12, 40, 16, 42, 2.0)}, "not cover 1 of"),
    ],
)
def test_unfit_maps_are_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        on(tmp_path, **changes)


class TestWrfGrids:
    GRID = Grid.from_centre(lambert_projection((30, 60), 10, 45), (12, 45), (4, 3), 20e3)
    PLANE = "south_north", "west_east"
    CROP = np.linspace(0.1, 0.9, 12).reshape(3, 4)
    FRACTION = (np.arange(8) == 5)[:, None, None] * CROP

    def check(self, paths):
        vegetation, _, notes = VegetationMaps(paths, self.GRID).on(DAY)
        assert_allclose(vegetation.fraction[5], self.CROP, atol=0.003)
        assert_allclose([vegetation.evi[5], vegetation.evi_max[5] / 2], 0.4)
        assert notes == []
        summaries = [summarise(path) for path in paths]
        assert {summary.format for summary in summaries} == {"VPRM vegetation"}
        json.dumps([summary.details for summary in summaries])

    def test_daily_inputs_of_wrf(self, tmp_path):
        paths = []
        for day, evi in (2, 0.1), (3, 0.4):
            values = {"vegfra_vprm": self.FRACTION, "evi": evi, "lswi": 0.2} | ENDS
            axes, ones = ("Time", "vprm_vgcls", *self.PLANE), np.ones((1, 8, 3, 4))
            data = xr.Dataset({name.upper(): (axes, ones * v) for name, v in values.items()})
            data["XLONG"], data["XLAT"] = ((self.PLANE, at) for at in self.GRID.centres)
            data["Times"] = "Time", np.array([f"2022-07-0{day}_00:00:00"], "S19")
            paths.append(tmp_path / f"vprm_input_d01_2022-07-0{day}")
            data.to_netcdf(paths[-1], format="NETCDF3_64BIT")
        self.check(paths)

    def test_the_preprocessors_seven_files(self, tmp_path):
        axes, ones = ("vprm_classes", "time", *self.PLANE), np.ones((8, 2, 3, 4))
        static = axes[:1] + self.PLANE
        maps = {name: (static, ones[:, 0] * value) for name, value in ENDS.items()}
        maps["vegetation_fraction_map"] = static, self.FRACTION
        maps["evi"] = maps["lswi"] = axes, ones * np.array([0.3, 0.7])[:, None, None]
        lon, lat = ((self.PLANE, at) for at in self.GRID.centres)
        for name, variable in maps.items():
            data = xr.Dataset({name: variable}, {"lon": lon, "lat": lat, "time": [182, 190]})
            data.to_netcdf(tmp_path / f"VPRM_input_{name.upper()}_d01_2022.nc")
        self.check(list(tmp_path.iterdir()))


TABLE = "class,lambda,R0,alpha,beta,topt\n" + "".join(
    f"{name.title()},-0.{n},{n}00,0.0{n},-0.5,{'25' * (n == 1)}\n"
    for n, name in reversed(list(enumerate((*CLASSES[:6], "grassland", "others"), 1)))
)


def test_parameters(tmp_path):
    (path := tmp_path / "vprm.csv").write_text(TABLE)
    table = read_parameters(path)
    assert_allclose(table.efficiency, np.arange(1, 8) / 10)
    assert_allclose([table.half_saturation[6], table.alpha[6], table.beta[6]], [700, 0.07, -0.5])
    assert_allclose(table.t_opt, [25, 20, 20, 20, 20, 22, 18])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Shrub", "Tundra", "line 6 has the unknown class"),
        ("Shrub", "Mixed", "repeats the class mixed"),
        ("Shrub,-0.4,400,0.04,-0.5,\n", "", "no row for shrub"),
        ("400", "", r"\(shrub\) has no number for r0"),
        ("400", "0", "above zero"),
        ("25", "298", "Celsius"),
    ],
)
def test_faulty_parameters_are_refused(tmp_path, old, new, cause):
    (path := tmp_path / "vprm.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_parameters(path)
