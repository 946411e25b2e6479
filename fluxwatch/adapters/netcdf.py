"""Opening netCDF files so that any damage becomes one clear error."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import cftime
import netCDF4
import numpy as np

from fluxwatch.core.arrays import Floats, Times
from fluxwatch.errors import InputError

REPLACE = "Download or copy the file again"
SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")  # a netCDF file's first bytes
type Variable = netCDF4.Variable[Any]

_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    """Turn the netCDF library's failures into an ``InputError``.

    A damaged file can open and fail only on a later variable, so this must span the whole read.
    """
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(path, str(error.strerror), "Check its path and permissions") from error
    except (OSError, RuntimeError, UnicodeDecodeError) as error:
        detail = getattr(error, "strerror", None) or error
        raise InputError(path, f"the file is cut or damaged ({detail})", REPLACE) from error


@contextmanager
def open_netcdf(path: Path, content: bytes | None = None) -> Iterator[netCDF4.Dataset]:
    """Open a file, or ``content`` unpacked from it, and guard all that is done with it."""
    with damage_named(path):
        with path.open("rb") if content is None else io.BytesIO(content) as stream:
            if len(start := stream.read(4)) == 4 and not start.startswith(SIGNATURES):
                raise InputError(path, "it is not a netCDF file", f"{REPLACE}, or remove it")
            if _is_cut_netcdf3(stream):
                raise InputError(path, "the file is cut short or its header damaged", REPLACE)
        with netCDF4.Dataset(path, memory=content) as dataset:
            yield dataset


def is_netcdf(path: Path) -> bool:
    """Say whether a file begins as netCDF does."""
    with damage_named(path), path.open("rb") as stream:
        return stream.read(4).startswith(SIGNATURES)


def attribute(owner: netCDF4.Dataset | Variable, name: str) -> str:
    """Return an attribute as text, which is empty if there is none."""
    return str(owner.getncattr(name)).strip() if name in owner.ncattrs() else ""


def numbers(variable: Variable, index: Any = ...) -> Floats:
    """Read a variable, or part of it, in double precision with NaN for fill."""
    return np.asarray(np.ma.filled(variable[index].astype(np.float64), np.nan))


def read_times(path: Path, time: Variable, advice: str) -> Times:
    """Read a CF time coordinate of the real calendar."""
    offsets = numbers(time)
    if not (offsets.size and np.isfinite(offsets).all()):
        raise InputError(path, "its times are missing", advice)
    try:
        calendar = attribute(time, "calendar") or "standard"
        stamps = cftime.num2pydate(offsets, attribute(time, "units"), calendar)
    except (ValueError, OverflowError) as error:
        raise InputError(path, f"its times cannot be read ({error})", advice) from error
    return np.array(stamps, dtype="datetime64[ms]")


def _is_cut_netcdf3(stream: BinaryIO) -> bool:
    """Spot a cut netCDF-3 file, from which the netCDF library would read plausible nonsense."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if stream.read(3) != b"CDF":
        return False
    try:
        return size < _Header(stream, size).end_of_data()
    except EOFError, LookupError:
        return True


class _Header:
    """A walk through a CDF-1, CDF-2 or CDF-5 header, from just after its signature.

    The netCDF library does not tell where a variable lies, and SciPy cannot read CDF-5.
    """

    def __init__(self, stream: BinaryIO, size: int) -> None:
        self._stream = stream
        self._size = size
        self._count_bytes, self._offset_bytes = {1: (4, 4), 2: (4, 8), 5: (8, 8)}[self._integer(1)]

    def end_of_data(self) -> int:
        """Return the offset just past the last value that the header promises."""
        records = self._count()
        lengths = [self._count() for _ in self._named_items()]
        self._skip_attributes()
        ends, per_record = [0], []
        for _ in self._named_items():
            shape = [lengths[self._count()] for _ in range(self._count())]
            self._skip_attributes()
            size = _TYPE_BYTES[self._integer(4)] * math.prod(filter(None, shape))
            self._count()  # the stated size, which overflows for large variables
            end = self._integer(self._offset_bytes) + size
            if 0 in shape:  # the length that marks the record dimension
                per_record.append((end, size))
            else:
                ends.append(end)
        # The format pads the parts of a record, unless there is only one.
        stride = sum(_padded(size) if len(per_record) > 1 else size for _, size in per_record)
        return max(ends + [end + (records - 1) * stride for end, _ in per_record if records])

    def _integer(self, width: int) -> int:
        data = self._stream.read(width)
        if len(data) < width:
            raise EOFError
        return int.from_bytes(data, "big")

    def _count(self) -> int:
        return self._integer(self._count_bytes)

    def _skip(self, size: int) -> None:
        self._stream.seek(min(self._stream.tell() + _padded(size), self._size))

    def _named_items(self) -> Iterator[None]:
        self._integer(4)  # the tag that says what the list holds
        for _ in range(self._count()):
            self._skip(self._count())
            yield

    def _skip_attributes(self) -> None:
        for _ in self._named_items():
            self._skip(_TYPE_BYTES[self._integer(4)] * self._count())


def _padded(size: int) -> int:
    return size + -size % 4
