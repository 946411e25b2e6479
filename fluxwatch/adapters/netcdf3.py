"""Where the variables lie in a classic netCDF file: CDF-1, CDF-2 or CDF-5.

The netCDF library does not tell that, and SciPy cannot read CDF-5.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

_TYPES = dict(enumerate(["i1", "S1", "i2", "i4", "f4", "f8", "u1", "u2", "u4", "i8", "u8"], 1))


@dataclass(frozen=True)
class Stored:
    """A variable's place and labels."""

    axes: tuple[str, ...]
    shape: tuple[int, ...]  # of one record, if it has records
    dtype: np.dtype[np.generic]
    start: int  # the offset of its first byte
    has_records: bool
    attributes: dict[str, bytes]

    @property
    def size(self) -> int:
        """The bytes of all of it, or of one record."""
        return self.dtype.itemsize * math.prod(self.shape)


class Header:
    """A walk through a header. A cut one raises ``EOFError``, and nonsense ``LookupError``."""

    def __init__(self, stream: BinaryIO, size: int) -> None:
        """Start just after the letters CDF, in a stream of ``size`` bytes."""
        self._stream, self._size = stream, size
        self._count_bytes, offset_bytes = {1: (4, 4), 2: (4, 8), 5: (8, 8)}[self._integer(1)]
        self.records = self._count()
        lengths = [(name, self._count()) for name in self._names()]
        self._attributes()
        self.variables: dict[str, Stored] = {}
        for name in self._names():
            axes = [lengths[self._count()] for _ in range(self._count())]
            attributes, dtype = self._attributes(), self._type()
            self._count()  # the stated size, which overflows for large variables
            shape = tuple(length for _, length in axes if length)  # 0 marks the axis of records
            names, start = tuple(axis for axis, _ in axes), self._integer(offset_bytes)
            self.variables[name] = Stored(
                names, shape, dtype, start, len(shape) < len(axes), attributes
            )
        # The format pads the parts of a record, unless there is only one.
        sizes = [one.size for one in self.variables.values() if one.has_records]
        self._stride = sum(map(_padded, sizes) if len(sizes) > 1 else sizes)

    def starts(self, variable: Stored) -> range:
        """Return the offset of each of a variable's records, or its only one."""
        count, stride = (self.records, self._stride) if variable.has_records else (1, 1)
        return range(variable.start, variable.start + count * stride, stride)

    def end_of_data(self) -> int:
        """Return the offset just past the last value that the header promises."""
        ends = (at + one.size for one in self.variables.values() for at in self.starts(one)[-1:])
        return max(ends, default=0)

    def _bytes(self, count: int) -> bytes:
        if self._stream.tell() + count > self._size:
            raise EOFError
        return self._stream.read(count)

    def _integer(self, width: int) -> int:
        return int.from_bytes(self._bytes(width), "big")

    def _count(self) -> int:
        return self._integer(self._count_bytes)

    def _type(self) -> np.dtype[np.generic]:
        return np.dtype(f">{_TYPES[self._integer(4)]}")

    def _values(self, width: int) -> bytes:
        size = width * self._count()
        return self._bytes(_padded(size))[:size]

    def _names(self) -> Iterator[str]:
        self._integer(4)  # the tag that says what the list holds
        for _ in range(self._count()):
            yield self._values(1).decode(errors="replace")

    def _attributes(self) -> dict[str, bytes]:
        return {name: self._values(self._type().itemsize) for name in self._names()}


def _padded(size: int) -> int:
    return size + -size % 4
