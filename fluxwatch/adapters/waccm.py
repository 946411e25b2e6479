"""History files of WACCM and CAM-chem, as boundary fields."""

from datetime import date
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.layers import Layers, pascals, require, require_axes
from fluxwatch.adapters.netcdf import Variable, attribute, numbers
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.fields import BoundaryFields
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import DAY, Species
from fluxwatch.errors import InputError

FORMAT = "WACCM"
#: All that a file needs besides its gases.
COORDINATES = "lat", "lon", "hyam", "hybm", "P0", "date", "datesec"
#: The name of a day's forecast, for ``strftime``. Run 001 has FINN's fires.
FORECAST = "f.e22.beta02.FWSD.f09_f09_mg17.cesm2_2_beta02.forecast.001.cam.h3.%Y-%m-%d-00000.nc"

_KEEP = f"Use a file as the model wrote it, or a part that keeps {', '.join(COORDINATES)}"


def gas_in(dataset: netCDF4.Dataset, species: Species) -> Variable | None:
    """Return a gas's mole fraction."""
    is_cam = not dataset.variables.keys().isdisjoint({"hyam", "datesec"})
    return dataset.variables.get(species.name.upper()) if is_cam else None


def fields(
    path: Path, dataset: netCDF4.Dataset, species: Species, around: Grid | None = None
) -> BoundaryFields | None:
    """List a file's fields of one gas, or return None if it is not of this format."""
    if (variable := gas_in(dataset, species)) is None:
        return None
    require_axes(path, variable, _KEEP)
    layers = Layers(path, dataset, variable, around)
    pressure, sigma = _layer_middles(path, dataset, variable.shape[1])
    read = partial(layers.field, scale=layers.unit_scale(), pressure=pressure, sigma=sigma)
    return BoundaryFields(FORMAT, "hybrid levels", _times(path, dataset, variable), read)


def _layer_middles(path: Path, dataset: netCDF4.Dataset, levels: int) -> tuple[Floats, Floats]:
    """Return the hybrid terms in Pa and in surface pressures. ``hyam`` counts in ``P0``."""
    hyam, hybm, reference = (require(path, dataset, name, _KEEP) for name in ("hyam", "hybm", "P0"))
    # Joining files with xarray repeats all three for each time.
    share, sigma = (np.atleast_2d(numbers(term))[0] for term in (hyam, hybm))
    pressure = share * pascals(path, reference).flat[0]
    if not (pressure.size == sigma.size == levels and np.isfinite(pressure + sigma).all()):
        raise InputError(path, f"'hyam' and 'hybm' do not give its {levels} levels", _KEEP)
    return pressure, sigma


def _times(path: Path, dataset: netCDF4.Dataset, variable: Variable) -> Times:
    """Read ``date`` and ``datesec``, which hold in every calendar; ``time`` may skip leap days."""
    days, seconds = (
        numbers(require(path, dataset, name, _KEEP)).ravel() for name in ("date", "datesec")
    )
    if not (0 < days.size == seconds.size == len(variable) and np.isfinite(days + seconds).all()):
        raise InputError(path, "its times are missing", _KEEP)
    try:
        dates = np.array([date.fromisoformat(f"{day:08.0f}") for day in days], "datetime64[ms]")
    except ValueError as error:
        raise InputError(path, f"its dates cannot be read ({error})", _KEEP) from error
    if "time: mean" in attribute(variable, "cell_methods"):  # a mean is stamped at its end
        time = require(path, dataset, "time", _KEEP)
        bounds = require(path, dataset, attribute(time, "bounds") or "time_bnds", _KEEP)
        seconds = seconds + DAY * (numbers(bounds).mean(axis=1) - numbers(time))
    return np.asarray(dates + (1000 * seconds).round().astype("timedelta64[ms]"))
