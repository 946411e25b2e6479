"""The variables of a netCDF file of observations, in SI and with the observation first."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cftime
import netCDF4
import numpy as np
from numpy.typing import NDArray

from fluxwatch.adapters.netcdf import Variable, attribute, numbers
from fluxwatch.adapters.observations.scales import gas_scale, scale_among
from fluxwatch.adapters.observations.stamps import SECONDS, later
from fluxwatch.core.arrays import Floats, Labels, Times
from fluxwatch.errors import InputError

_COMPLETE = "Give a file with all the variables of its format, as docs/observations.md lists them"
_FILL = -999_999.0  # OCO-2's, which reformatted files hold without declaring it


@dataclass(frozen=True)
class Variables:
    """An open file. A variable without the observations' dimension holds for all of them."""

    path: Path
    dataset: netCDF4.Dataset
    dimension: str = ""

    def along(self, name: str) -> Variables:
        """Take the one dimension of a variable as that of the observations."""
        if len(dimensions := self[name].dimensions) != 1:
            raise InputError(self.path, f"{name} does not have exactly one dimension", _COMPLETE)
        return replace(self, dimension=dimensions[0])

    @property
    def size(self) -> int:
        """The number of observations."""
        return len(self.dataset.dimensions[self.dimension])

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def __getitem__(self, name: str) -> Variable:
        if (variable := self._find(name)) is None:
            raise InputError(self.path, f"it lacks the variable {name}", _COMPLETE)
        return variable

    def _find(self, name: str) -> Variable | None:
        group, _, name = name.rpartition("/")
        owner = self.dataset.groups.get(group) if group else self.dataset
        return None if owner is None else owner.variables.get(name)

    def numbers(self, name: str, axes: int = 1, default: float | None = None) -> Floats:
        """Read ``[observation]``, or with two axes ``[observation, level]``; fill becomes NaN."""
        if default is not None and name not in self:
            return np.full(self.size, default)
        if np.dtype(self[name].dtype).kind not in "iuf":
            raise InputError(self.path, f"{name} does not hold numbers", _COMPLETE)
        values = numbers(self[name])
        values[values == _FILL] = np.nan
        return self._by_observation(name, values, axes)

    def mole_fractions(self, name: str, axes: int = 1) -> Floats:
        """Read in mol/mol."""
        unit, long_name = (attribute(self[name], key) for key in ("units", "long_name"))
        return self.numbers(name, axes) * gas_scale(self.path, name, unit, long_name)

    def measure(self, name: str, known: Mapping[str, float], axes: int = 1) -> Floats:
        """Read in the SI unit of some ``known`` ones."""
        unit = attribute(self[name], "units")
        return self.numbers(name, axes) * scale_among(self.path, name, unit, known)

    def times(self, name: str) -> Times:
        """Read CF times, with NaT for fill. cftime is asked only for the origin, as it is slow."""
        units = attribute(self[name], "units")
        step, _, since = units.partition(" since ")
        try:
            calendar = attribute(self[name], "calendar") or "standard"
            origin = cftime.num2pydate(0, f"seconds since {since}", calendar)
            seconds = SECONDS[step.strip().lower().removesuffix("s")]
        except (KeyError, ValueError, TypeError) as error:
            cause = f"{name} is not a time of the real calendar: its unit is {units!r}"
            raise InputError(self.path, cause, "State it as 'seconds since 1970-01-01'") from error
        offsets = self.numbers(name)
        # xarray writes a missing time as the least integer, without declaring it.
        offsets = np.where(offsets > np.iinfo(np.int64).min, offsets, np.nan)
        return later(np.datetime64(origin, "ms"), offsets * seconds)

    def labels(self, name: str) -> Labels:
        """Read strings, arrays of characters or whole numbers as text."""
        variable = self[name]
        variable.set_auto_chartostring(False)
        variable.set_auto_mask(False)
        values = np.asarray(variable[...])
        if values.dtype.kind == "S":
            joined = np.ascontiguousarray(values).view(f"S{max((1, *values.shape)[-1], 1)}")[..., 0]
            # Decoding is slow, and labels are few.
            distinct, places = np.unique(joined, return_inverse=True)
            words = np.array([word.decode(errors="replace") for word in distinct], dtype=np.str_)
            values = words[places].reshape(joined.shape)
        return self._by_observation(name, np.asarray(np.char.strip(values.astype(np.str_))), 1)

    def _by_observation(self, name: str, values: NDArray[Any], axes: int) -> NDArray[Any]:
        dimensions = self[name].dimensions[: values.ndim]
        if self.dimension in dimensions:
            values = np.moveaxis(values, dimensions.index(self.dimension), 0)
        else:
            values = np.broadcast_to(values, (self.size, *values.shape))
        if values.ndim != axes:
            wanted = self.dimension if axes == 1 else f"{self.dimension} and one more"
            cause = f"{name} has the dimensions ({', '.join(dimensions)}) instead of {wanted}"
            raise InputError(self.path, cause, _COMPLETE)
        return values

    def require_same_length(self, **arrays: Floats) -> None:
        """Refuse arrays whose second axes differ in length, or are empty."""
        lengths = {name: array.shape[1] for name, array in arrays.items()}
        if len(set(lengths.values())) > 1 or 0 in lengths.values():
            found = ", ".join(f"{name} {length}" for name, length in lengths.items())
            raise InputError(self.path, f"some lengths do not match ({found})", _COMPLETE)
