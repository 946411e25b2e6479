import gzip

import pytest
import xarray as xr

from fluxwatch.adapters.observations import read_observations, summarise
from fluxwatch.core.units import CH4, CO2
from fluxwatch.errors import InputError
from tests.adapters.observations.files import obspack


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"site,lon,lat,time,species,value,unit\nA,1,2,2024-06-01 09:00,ch4,1900,ppb\n",
        b"# header_lines : 2\nsite,lon,lat\n",
        "site;lon\n".encode("utf-16"),
        gzip.compress(b"site,lon\n", mtime=0),
        b"PK\x03\x04\x14\x00",
        b"PAR1\x15\x04",
    ],
    ids=["empty", "csv", "commented", "utf-16", "gzip", "xlsx", "parquet"],
)
def test_tables_pass_through(tmp_path, content):
    (tmp_path / "table").write_bytes(content)
    assert read_observations(tmp_path / "table", CH4) is None
    assert summarise(tmp_path / "table") is None


def test_other_netcdf_passes_through(tmp_path):
    xr.Dataset({"value": ("time", [1.0]), "xco2": ("time", [1.0])}).to_netcdf(tmp_path / "a.nc")
    assert read_observations(tmp_path / "a.nc", CO2) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_may_be_saved_again_by_an_editor(tmp_path, encoding):
    path = obspack(tmp_path / "a.txt", value=[1900, 1901])
    path.write_text(path.read_text("utf-8").rstrip(), encoding, newline="\r\n")
    assert read_observations(path, CH4).kept.value * 1e9 == pytest.approx([1900, 1901])


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:100],
        lambda content: content[:-20],
        lambda content: content[:-2],
        lambda content: content.replace(b"1901", b"19x1"),
        lambda content: content.replace(b"1901", b"19 1"),
        lambda content: content.replace(b"1901", b"19\0\0"),
    ],
)
@pytest.mark.parametrize("species", [CH4, CO2])
def test_damaged_text_is_refused_whatever_the_gas(tmp_path, damage, species):
    path = obspack(tmp_path / "a.txt", value=[1900, 1901])
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"a\.txt.*(cut|damaged).*again"):
        read_observations(path, species)
