import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.netcdf import open_netcdf
from fluxwatch.errors import InputError

CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


def write(path, flavour, records=None, kinds=("i2", "f8"), **storage):
    with netCDF4.Dataset(path, "w", format=flavour) as file:
        file.title = "odd"
        file.createDimension("time", records)
        file.createDimension("x", 301)
        file.createVariable("scalar", "i4")[...] = 7
        for kind in kinds:
            variable = file.createVariable(kind, kind, ("time", "x"), **storage)
            variable.flags = np.arange(3, dtype="i2")
            variable[:] = np.random.default_rng(0).integers(100, size=(3, 301))
    return path


def read(path, content=None):
    with open_netcdf(path, content) as file:
        return {name: variable[:] for name, variable in file.variables.items()}


@pytest.mark.parametrize("flavour", [*CLASSIC, "NETCDF4"])
@pytest.mark.parametrize(
    ("records", "kinds"), [(3, ("i2", "f8")), (None, ("i2", "f8")), (None, ("i2",))]
)
def test_whole_file_is_read_and_cut_one_refused(tmp_path, flavour, records, kinds):
    path = write(tmp_path / "a.nc", flavour, records, kinds)
    whole = path.read_bytes()
    assert read(path)["i2"].shape == read(path, whole)["i2"].shape == (3, 301)
    for size in (0, 3, 30, 150, len(whole) // 2, len(whole) - 4):
        cut = tmp_path / f"cut{size}.nc"
        cut.write_bytes(whole[:size])
        with pytest.raises(InputError, match=rf"cut{size}\.nc: the file is cut"):
            read(cut)
    with pytest.raises(InputError, match="cut"):
        read(path, whole[:-4])


@pytest.mark.parametrize("flavour", CLASSIC)
def test_absurd_count_in_a_header_is_refused(tmp_path, flavour):
    path = write(tmp_path / "a.nc", flavour)
    whole = path.read_bytes()
    at = whole.index(b"time")
    path.write_bytes(whole[: at - 4] + b"\xff" * 4 + whole[at:])
    with pytest.raises(InputError, match="header damaged"):
        read(path)


def test_damage_that_shows_only_on_reading_is_named(tmp_path):
    path = write(tmp_path / "a.nc", "NETCDF4", 3, ("f8",), fletcher32=True)
    content = bytearray(path.read_bytes())
    content[content.index(read(path)["f8"].tobytes()[:64])] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"a\.nc: the file is cut or damaged"):
        read(path)


def test_missing_file_is_not_called_damaged(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "absent.nc")
