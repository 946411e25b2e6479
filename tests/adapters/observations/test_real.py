"""Real files, against figures that were worked out apart from these readers."""

import shutil

import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.formats import summarise
from fluxwatch.adapters.observations import read_observations
from fluxwatch.core.units import CH4, CO, CO2
from fluxwatch.errors import InputError
from tests.adapters.observations.files import seen

pytestmark = pytest.mark.real

TOWER = "ground/obspack/ch4_bao_tower-insitu_1_ccgg_all.nc"
EVENTS = "ground/obspack/co_pocn25_surface-flask_1_ccgg_event.txt"
WDCGG = "ground/wdcgg/ch4_syo_surface-flask_2_3001-9999_event.txt"
TCCON = "ground/tccon/hw20230402_20230402.public.qc.nc"
FLIGHT = "ground/icartt/ACTAMERICA-mrg05-b200_merge_20160715_R0.ict"


@pytest.mark.parametrize(
    ("name", "format_name", "rows", "kept", "mean", "start"),
    [
        (TOWER, "ObsPack netCDF", 4190, 4190, 1911.586, "2012-05-04T00:00:00Z"),
        (EVENTS, "NOAA event text", 67, 57, 100.524, "1990-05-23T10:22:00Z"),
        (WDCGG, "WDCGG text", 1565, 1460, 1735.447, "1986-04-17T06:00:00Z"),
        (TCCON, "TCCON GGG2020", 64, 64, 1888.645, "2023-04-02T15:09:00Z"),
        (FLIGHT, "ICARTT 1001", 1630, 1542, 1871.933, "2016-07-15T16:49:27Z"),
    ],
)
def test_inspect_knows_each_file(samples, name, format_name, rows, kept, mean, start):
    summary = summarise(samples / name)
    assert (summary.format, summary.kept, summary.details["start"]) == (format_name, kept, start)
    assert summary.kept + sum(summary.rejected.values()) == rows
    assert (summary.mean, summary.unit) == (pytest.approx(mean, abs=5e-4), "ppb")


@pytest.mark.parametrize("name", [TOWER, EVENTS, WDCGG, TCCON, FLIGHT])
def test_a_cut_file_is_refused(samples, tmp_path, name):
    content = (samples / name).read_bytes()
    (tmp_path / "cut").write_bytes(content[:-30])
    with pytest.raises(InputError, match="cut"):
        read_observations(tmp_path / "cut", CH4)


def test_a_towers_inlets_share_its_site_and_times(samples):
    kept = read_observations(samples / TOWER, CH4).kept
    assert (set(kept.site), set(kept.height)) == ({"BAO"}, {22, 100, 300})
    assert np.unique(kept.start).size == 1400
    assert (kept.end - kept.start == np.timedelta64(1, "h")).all()
    assert (kept.altitude == kept.height + 1584).all()


def test_tccon_means(samples):
    gases = summarise(samples / TCCON).details["gases"]
    assert gases["co2"] == {"kept": 64, "mean": pytest.approx(420.8328, abs=5e-5), "unit": "ppm"}
    assert gases["co"] == {"kept": 64, "mean": pytest.approx(99.031, abs=5e-4), "unit": "ppb"}


@pytest.mark.parametrize(
    ("species", "integral", "prior", "rise"),
    [
        (CO2, 422.903, 422.886, 4.2430),
        (CH4, 1860.12, 1860.06, 18.549),
        (CO, 118.476, 118.468, 1.1221),
    ],
)
def test_tccon_operator(samples, species, integral, prior, rise):
    first = read_observations(samples / TCCON, species).kept[:1]
    with netCDF4.Dataset(samples / TCCON) as file:
        kernel = np.asarray(file[f"ak_x{species.name}"][0])
    profile = first.prior_profile / species.scale
    assert (first.weights / kernel * profile).sum() == pytest.approx(integral, rel=5e-6)
    assert seen(first, first.prior_profile) / species.scale == pytest.approx([prior], rel=5e-6)
    assert (first.weights * 0.01 * profile).sum() == pytest.approx(rise, rel=5e-5)
    assert first.layer_edges[0, [0, -1]] == pytest.approx([101_080, 0])


@pytest.mark.parametrize("species", [CO2, CH4, CO])
def test_pressure_weights_come_near_the_true_operator(samples, tmp_path, species):
    path = shutil.copyfile(samples / TCCON, tmp_path / "spoiled.nc")
    with netCDF4.Dataset(path, "a") as file:
        file["integration_operator"][:10] *= 1.002
    assert summarise(path).details["spectra_with_pressure_weights"] == 10
    true, fallen = (read_observations(one, species).kept for one in (samples / TCCON, path))
    assert fallen.weights.cumsum(axis=1) == pytest.approx(true.weights.cumsum(axis=1), abs=4e-3)
    assert (fallen.weights[10:] == true.weights[10:]).all()


def test_the_flight_is_read_in_situ_and_not_assimilated(samples):
    co2, co = (read_observations(samples / FLIGHT, gas).kept for gas in (CO2, CO))
    assert (len(co2), co2.value.mean()) == (1544, pytest.approx(404.2631e-6, abs=5e-11))
    assert co.value.mean() == pytest.approx(0.094111e-6, abs=5e-13)
    assert (co2.lon[0], co2.altitude[0]) == pytest.approx((283.6336556 - 360, 17.64))
    assert np.isposinf(co2.height).all()
    assert not co2.assimilate.any()
    assert summarise(samples / FLIGHT).details["columns"] == 103


def test_flasks_are_read_where_nothing_else_measured_the_gas(samples, tmp_path):
    path = tmp_path / "flasks.ict"
    path.write_bytes((samples / FLIGHT).read_bytes().replace(b"CO_DryMoleFrac", b"X_DryMoleFrac"))
    kept = read_observations(path, CO).kept
    assert (len(kept), kept.value.mean()) == (19, pytest.approx(85.173e-9, abs=5e-13))
