"""The netCDF files in a zip, unpacked in memory within stated limits."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import netCDF4

from fluxwatch.adapters.netcdf import REPLACE, damage_named, open_netcdf
from fluxwatch.errors import InputError

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_EXPANSION = 200  # gridded data barely compress, so a large ratio means something else
_HARMLESS_BYTES = 60_000_000  # but a global map of a few sources is nearly all zeros


def is_zip(path: Path) -> bool:
    """Say whether a file begins as a zip does."""
    with damage_named(path), path.open("rb") as stream:
        return stream.read(2) == b"PK"


def unzip(path: Path) -> list[bytes]:
    """Return the netCDF members."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [one for one in archive.infolist() if one.filename.endswith(".nc")]
            size = sum(member.file_size for member in members)
            expected = max(MAX_EXPANSION * path.stat().st_size, _HARMLESS_BYTES)
            if size > min(MAX_UNPACKED_BYTES, expected):
                cause = f"this zip would expand to {size / 1e6:,.0f} MB in memory"
                raise InputError(path, cause, "If that is right, unpack it and use its members")
            contents = []
            for member in members:
                with archive.open(member) as stream:
                    contents.append(stream.read(member.file_size))
            return contents
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(path, f"the zip is cut or damaged ({error})", REPLACE) from error


@contextmanager
def open_datasets(path: Path) -> Iterator[list[netCDF4.Dataset]]:
    """Open a netCDF file, or each one in a zip: ECMWF's stores send either under any name."""
    with damage_named(path), ExitStack() as stack:
        contents: Sequence[bytes | None] = unzip(path) if is_zip(path) else [None]
        yield [stack.enter_context(open_netcdf(path, content)) for content in contents]
