"""Opening netCDF files so that any damage becomes one clear error."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import netCDF4

from fluxwatch.errors import InputError

REPLACE = "Download or copy the file again"


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    """Turn the netCDF library's failures into an ``InputError``.

    A damaged file can open and fail only on a later variable, so this must span the whole read.
    """
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(path, str(error.strerror), "Check its path and permissions") from error
    except (OSError, RuntimeError) as error:
        detail = getattr(error, "strerror", None) or error
        raise InputError(path, f"the file is cut or damaged ({detail})", REPLACE) from error


@contextmanager
def open_netcdf(path: Path) -> Iterator[netCDF4.Dataset]:
    """Open a file for reading, and guard all that is done with it."""
    with damage_named(path), netCDF4.Dataset(path) as dataset:
        if dataset.data_model.startswith("NETCDF3"):
            _require_whole(path)
        yield dataset


def _require_whole(path: Path) -> None:
    """Refuse a cut netCDF-3 file, from which the netCDF library reads plausible nonsense."""
    from scipy.io import netcdf_file

    try:
        with path.open("rb") as stream:
            netcdf_file(stream, mmap=True).close()
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(path, "the file is cut short", REPLACE) from error
