from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.mixture import mixture_times, open_mixture
from fluxwatch.config.chemistry import ChemistrySettings
from fluxwatch.core.grid import Grid, edges_from_centres
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.jobs.prepare_inflow import prepare_mixture
from fluxwatch.products.record import DayRecord
from fluxwatch.synthetic.formats.geoschem import write_boundary
from fluxwatch.synthetic.formats.waccm import write_waccm
from fluxwatch.transport.chemistry.background import NAMES, background
from fluxwatch.transport.mesh import Mesh

DAY = Window.of_day(date(2024, 3, 1))
GLOBE = Grid(*map(edges_from_centres, (np.arange(0, 360, 10), np.linspace(-90, 90, 20))))
MESH = Mesh(Grid.from_box(-12, 40, 12, 56, 4), 6)  # across the seam of WACCM's longitudes
PRESSURE = MESH.pressure(MESH.sigma, np.full(MESH.grid.shape, 95_000.0))
CLEAN = background(PRESSURE, 40, 100)
PPB = dict(zip(NAMES, 20.0 + np.arange(13), strict=True))
SIGMA, PASCALS = np.array([1, 0.6, 0.1, 0]), np.array([0, 10_000, 20_000, 5_000.0])


def pattern(hours, pressure, lon, lat):
    """Vary along every axis, in a way that linear interpolation gives back."""
    return 1e-9 * (1 + hours / 100 + pressure / 1e5 + ((lon + 180) % 360 + lat) / 300)


def write(folder, names=NAMES, start=DAY.start, levels=4):
    hours, own = np.arange(0, 25, 12), (PASCALS + 95_000 * SIGMA)[:levels, None, None]
    values = pattern(hours[:, None, None, None], own, *GLOBE.centres)
    species, times = {name: PPB[name] * values for name in names}, start + hours * HOUR
    terms = {"sigma": SIGMA[:levels], "pressure": PASCALS[:levels]}
    return write_waccm(folder, grid=GLOBE, times=times, species=species, **terms)


def changed(path, change):
    change(xr.load_dataset(path, decode_cf=False)).to_netcdf(path)
    return path


def prepare(*paths, day=DAY, mesh=MESH, problem="", **settings):
    files = [InputFile("chemistry_boundary", one, "", "", problem=problem) for one in paths]
    air, record = SimpleNamespace(surface_pressure=np.full(mesh.grid.shape, 95_000.0)), DayRecord()
    inflows = prepare_mixture(files, day, mesh, air, ChemistrySettings(**settings), record)
    assert list(inflows) == list(NAMES)
    assert len(record.inputs) == len(paths)
    return inflows, " ".join(f"{note.code}: {note.text}" for note in record.notes)


def assert_read(inflows, names=NAMES, hours=0):
    for name in names:
        expected = PPB[name] * pattern(hours, PRESSURE, *MESH.grid.centres)
        np.testing.assert_allclose(inflows[name][1], expected, rtol=1e-5)


def test_the_profiles_follow_their_settings_and_hold_no_stratosphere():
    clean = background(np.array([105_000, 50_000, 1_000.0]), 30, 150)
    np.testing.assert_allclose(clean["O3"], [30e-9, 45e-9, 75e-9])
    np.testing.assert_allclose(clean["CO"], [150e-9, 135e-9, 75e-9])
    np.testing.assert_allclose(clean["NO2"][0], 0.05e-9)


def test_with_no_file_the_profiles_flow_in():
    inflows, notes = prepare(background_o3_ppb=20)
    np.testing.assert_allclose(inflows["O3"][1], CLEAN["O3"] / 2)
    np.testing.assert_allclose(inflows["CO"][0].at(DAY.middle)[:, 0], CLEAN["CO"][:, 0, 0], 1e-6)
    assert f"background_inflow: No boundary file gives {', '.join(NAMES)}," in notes


def test_waccm_is_lumped_and_put_on_the_mesh(tmp_path):
    inflows, notes = prepare(path := write(tmp_path))
    assert_read(inflows)
    assert notes == ""
    later = inflows["SVOC"][0].at(DAY.start + 18 * HOUR)[:, 0] - inflows["SVOC"][1][:, 0, 0]
    np.testing.assert_allclose(later, PPB["SVOC"] * 0.18e-9, rtol=1e-4)
    with open_mixture(path, MESH.grid) as mixture:
        assert mixture.read("O3", 0).values.shape == (4, 7, 7)
    summary = summarise(path)
    assert (summary.format, summary.unit, summary.kept) == ("WACCM", "ppb", 3 * 4 * 20 * 36)
    assert summary.details["gases"]["OVOC"]["mean"] / summary.mean == pytest.approx(28 / 30)


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.isel(lev=slice(None, None, -1), lat=slice(None, None, -1)),
        lambda data: data.assign(O3=(data.O3 * 1e9).assign_attrs(units="ppbv")),
        lambda data: data.assign(P0=(data.P0 / 100).assign_attrs(units="hPa")),
        lambda data: xr.concat([data.isel(time=[0]), data.isel(time=[1, 2])], "time", "all"),
        lambda data: data.isel(lon=[33, 34, 35, 0, 1, 2], lat=slice(12, 18)),
        lambda data: data.assign_coords(
            time=("time", [59, 59.5, 60], {"units": "days since 2024-01-01", "calendar": "noleap"})
        ),
    ],
)
def test_a_file_reads_the_same_as_people_save_it(tmp_path, change):
    path = changed(write(tmp_path), change)
    assert mixture_times(path).tolist() == (DAY.start + np.array([0, 12, 24]) * HOUR).tolist()
    assert_read(prepare(path)[0])


def test_a_mean_is_of_the_middle_of_its_span(tmp_path):
    def averaged(data):
        data.O3.attrs["cell_methods"] = "time: mean"
        return data.assign(time_bnds=(("time", "nbnd"), data.time.values[:, None] + [-0.5, 0]))

    assert mixture_times(changed(write(tmp_path, ["O3"]), averaged))[0] == DAY.start - 6 * HOUR


def test_files_share_out_the_species_and_what_they_lack_is_named(tmp_path):
    alkenes = changed(write(tmp_path / "b", ["FVOC"]), lambda data: data.drop_vars("XYLENES"))
    inflows, notes = prepare(write(tmp_path / "a", ["O3"]), alkenes)
    assert_read(inflows, ["O3"])
    np.testing.assert_allclose(inflows["FVOC"][1] / inflows["O3"][1], 0.75 * 26 / 30, rtol=1e-5)
    np.testing.assert_array_equal(inflows["CO"][1], CLEAN["CO"])
    assert "gives NO2, NO, PAN, ONIT, HCHO, ISOP, SVOC, OVOC, CO, H2O2, MOOH," in notes
    assert "partial_inflow: A boundary file lacks XYLENES," in notes


@pytest.mark.parametrize(("days", "kept"), [(5, ["PAN", "SVOC", "CO", "O3"]), (40, [])])
def test_a_distant_file_gives_only_what_lasts(tmp_path, days, kept):
    inflows, notes = prepare(write(tmp_path, start=DAY.start - 24 * days * HOUR))
    assert_read(inflows, kept, hours=24)
    others = [name for name in NAMES if name not in kept]
    np.testing.assert_array_equal([inflows[n][1] for n in others], [CLEAN[n] for n in others])
    assert f"{', '.join(others)} are too far" in notes
    assert ("distant_boundary: The inflow of PAN, SVOC, CO, O3 " in notes) == bool(kept)


def test_a_file_of_the_ground_alone_does_not_fill_the_column(tmp_path):
    inflows, notes = prepare(write(tmp_path, ["NO2"], levels=1))
    assert inflows["NO2"][1][0].min() > 20e-9
    np.testing.assert_array_equal(inflows["NO2"][1][-2:], CLEAN["NO2"][-2:])
    assert "highest level, background profiles of NO2 " in notes


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.assign(O3=data.O3.assign_attrs(units="kg/kg")), "not a known unit"),
        (lambda data: data.assign(NO2=data.NO2.copy(data=data.NO2 * 1e3)), "median NO2"),
        (lambda data: data.assign(CO=data.CO.copy(data=data.CO * 0)), "median CO is 0 ppb"),
        (lambda data: data.assign(MVK=data.MVK.where(data.lon != 0)), "OVOC are missing"),
        (lambda data: data.assign(NO=data.NO.where(data.lon != 0, -999)), "NO are missing"),
        (lambda data: data.assign(date=data.date + 40), "dates cannot be read"),
        (lambda data: data.drop_vars("P0"), "no variable 'P0'"),
        (lambda data: data.isel(lev=0), "has the axes"),
        (lambda data: data.isel(lev=[0]), "no level below 300 hPa"),
        (lambda data: data.isel(lon=slice(5, 12)), "but the domain covers"),
        (lambda data: data[["hyam", "date"]], "none of the chemistry's species"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause) as caught:
        prepare(path := changed(write(tmp_path), change))
    assert path.name in str(caught.value)


def test_unreadable_files_are_not_passed_over(tmp_path):
    with pytest.raises(FluxwatchError, match="it is cut"):
        prepare(write(tmp_path, ["O3"]), problem="it is cut")


def test_geos_chem_gives_the_species_that_are_counted_by_molecule(tmp_path):
    grid, edges = Grid.from_box(-20, 30, 20, 60, 5), np.array([1, 0.3, 0])
    values, times = np.full((1, 2, *grid.shape), 2e-9), np.array([DAY.start])
    path = write_boundary(tmp_path, grid=grid, times=times, sigma_edges=edges, values=values)
    changed(path, lambda data: data.rename(SpeciesBC_CH4="SpeciesBC_CH2O"))
    np.testing.assert_allclose(prepare(path)[0]["HCHO"][1], 2e-9, rtol=1e-6)
    assert (summarise(path).details["species"], summarise(path).mean) == ("HCHO", pytest.approx(2))


@pytest.mark.real
def test_real_cams_ozone(samples):
    path = samples / "gridded/cams/eac4_o3_q_sp_20200101.zip"
    summary = summarise(path)
    assert (summary.format, summary.details["species"]) == ("CAMS", "O3")
    assert summary.details["surface_mean"] == pytest.approx(29.52, abs=0.01)
    mesh = Mesh(Grid.from_box(22, 27, 23.5, 28.5, 0.5))
    inflows, _ = prepare(path, day=Window.of_day(date(2020, 1, 1)), mesh=mesh)
    assert inflows["O3"][0].times.size == 9
    assert inflows["O3"][0].shared[:, 0].mean() == pytest.approx(29.52e-9, rel=0.1)
