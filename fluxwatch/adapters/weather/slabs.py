"""Reading a horizontal part of a netCDF variable, instant after instant."""

import math
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from fluxwatch.adapters.netcdf import damage_named
from fluxwatch.core.arrays import Floats, Ints

READ_AHEAD_BYTES = 160_000_000  # for each variable: a day of 37 levels over a large country


class Slabs:
    """A variable ``[time, ..., y, x]``.

    A compressed chunk is unpacked whole, and in a month's file it can span days. A chunk cache
    that served an hour's chunks again would need gigabytes. So the cache is off, and the wanted
    part of the following instants is read along with the first and kept.
    """

    def __init__(self, path: Path, variable: netCDF4.Variable[Any]) -> None:
        self._path = path
        self._variable = variable
        self._instants_per_chunk = 1
        self._ahead: list[tuple[object, NDArray[Any]]] = []
        variable.set_auto_maskandscale(False)
        if isinstance(chunks := variable.chunking(), list):
            self._instants_per_chunk = chunks[0]
            variable.set_var_chunk_cache(size=0)
        default = netCDF4.default_fillvals[variable.dtype.str[1:]]
        fill = getattr(variable, "_FillValue", default)
        fills = np.unique(np.append(fill, getattr(variable, "missing_value", fill)))
        self._fills = fills[~np.isnan(fills)].astype(variable.dtype)
        self._scale = np.float32(getattr(variable, "scale_factor", 1.0))
        self._offset = np.float32(getattr(variable, "add_offset", 0.0))

    def read(
        self, instant: int, rows: Ints, columns: Ints, between: tuple[int | slice, ...] = ()
    ) -> Floats:
        """Return unpacked values, NaN where missing. ``between`` indexes the axes after time."""
        part = between, _runs(rows), _runs(columns)
        held = [key for key, _ in self._ahead]
        if (instant, part) in held:
            del self._ahead[: held.index((instant, part))]
        else:
            self._ahead.clear()
            size = math.prod(self._variable.shape[1:-2]) * rows.size * columns.size
            count = min(
                self._instants_per_chunk - instant % self._instants_per_chunk,
                max(1, READ_AHEAD_BYTES // (size * self._variable.dtype.itemsize)),
            )
            block = self._block(slice(instant, instant + count), *part)
            self._ahead = [((instant + step, part), slab) for step, slab in enumerate(block)]
        return self.unpack(self._ahead.pop(0)[1])

    def unpack(self, stored: NDArray[Any]) -> Floats:
        """Turn values as they are stored into a new float32 array."""
        values = stored.astype(np.float32, order="C")
        for fill in self._fills:
            values[stored == fill] = np.nan
        if self._scale != 1 or self._offset != 0:
            values *= self._scale
            values += self._offset
        return values

    def _block(
        self, times: slice, between: tuple[int | slice, ...], ys: list[slice], xs: list[slice]
    ) -> NDArray[Any]:
        with damage_named(self._path):
            parts = [[self._variable[(times, *between, ..., y, x)] for x in xs] for y in ys]
        return np.asarray(parts[0][0] if len(ys) == len(xs) == 1 else np.block(parts))


def _runs(indices: Ints) -> list[slice]:
    """Turn indices into slices of neighbours, which the netCDF library reads in one call each."""
    slices = []
    for run in np.split(indices, np.flatnonzero(np.abs(np.diff(indices)) != 1) + 1):
        step = 1 if run[0] <= run[-1] else -1
        stop = int(run[-1]) + step
        slices.append(slice(int(run[0]), None if stop < 0 else stop, step))
    return slices
