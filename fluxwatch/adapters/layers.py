"""One instant of a global model's variable on levels, whole or around a domain."""

from dataclasses import dataclass, replace
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import Layout, read_layout
from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.netcdf import Variable, attribute, numbers
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import UnitError, mole_fraction_scale
from fluxwatch.errors import InputError
from fluxwatch.transport.mesh import STANDARD_PRESSURE

_PASCALS = {"hPa": 100.0, "Pa": 1.0}


@dataclass(frozen=True)
class Layers:
    """A variable whose last three axes are the levels and the map; those before are of time."""

    path: Path
    dataset: netCDF4.Dataset
    variable: Variable
    around: Grid | None

    def field(self, index: int, scale: float, pressure: Floats, sigma: Floats) -> Field:
        """Read an instant times ``scale``. The levels' terms are in the file's order."""
        layout, axes = self._layout(), self.variable.dimensions[-3:]
        picks = zip(layout.dimensions, (layout.rows, layout.columns), strict=True)
        block = {axis: slice(along.min(), along.max() + 1) for axis, along in picks}
        instant = map(int, np.unravel_index(index, self.variable.shape[:-3]))
        values = numbers(self.variable, (*instant, *(block.get(a, slice(None)) for a in axes)))
        rows, columns = (along - along.min() for along in (layout.rows, layout.columns))
        values = replace(layout, rows=rows, columns=columns).arrange(values * scale, axes)
        upward = np.argsort(-(pressure + STANDARD_PRESSURE * sigma))
        terms = (term[upward, None, None] for term in (pressure, sigma))
        return Field(layout.grid, values[upward].astype(np.float32), *terms)

    def unit_scale(self) -> float:
        """Return the factor that turns the variable into mol/mol."""
        try:
            return mole_fraction_scale(attribute(self.variable, "units"))
        except UnitError as error:
            cause = f"in {self.variable.name!r}, {error}"
            raise InputError(self.path, cause, "Correct its units") from error

    def _layout(self) -> Layout:
        whole = read_layout(self.path, self.dataset, self.variable)
        if self.around is None:
            return whole
        crop, grid = Crop.around(self.around, whole.grid, self.path), whole.grid
        # The crop's own edges are even, while these models have half cells at the poles.
        x_edges, y_edges = (
            np.cumsum([edges[cells[0]], *np.diff(edges)[cells]])
            for edges, cells in ((grid.x_edges, crop.columns), (grid.y_edges, crop.rows))
        )
        part = Grid(x_edges, y_edges, grid.projection)
        return replace(
            whole, grid=part, rows=whole.rows[crop.rows], columns=whole.columns[crop.columns]
        )


def pascals(path: Path, variable: Variable) -> Floats:
    """Read a pressure in Pa."""
    if (unit := attribute(variable, "units")) not in _PASCALS:
        cause = f"{variable.name!r} is in {unit!r}, not in hPa or Pa"
        raise InputError(path, cause, "Correct its units")
    return numbers(variable) * _PASCALS[unit]


def require(path: Path, dataset: netCDF4.Dataset, name: str, advice: str) -> Variable:
    """Return a variable that must be there."""
    if name not in dataset.variables:
        raise InputError(path, f"it has no variable {name!r}", advice)
    return dataset.variables[name]


def require_axes(path: Path, variable: Variable, advice: str) -> None:
    """Refuse a variable that is not on the axes that GEOS-Chem and CAM share."""
    if variable.dimensions != ("time", "lev", "lat", "lon"):
        cause = f"{variable.name!r} has the axes {variable.dimensions}, not (time, lev, lat, lon)"
        raise InputError(path, cause, advice)
