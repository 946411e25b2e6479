"""Output of the WRF model, and the files of its preprocessors."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import netCDF4
import numpy as np
import pyproj

from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.weather import quantities
from fluxwatch.adapters.weather.records import Contents, Record, Standing, UnusableError
from fluxwatch.adapters.weather.slabs import Slabs
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import WRF_EARTH_RADIUS, Grid, lambert_projection

_BASE_THETA = 300.0  # K; T is the dry potential temperature less this
_REFERENCE_PRESSURE = 1e5  # Pa
_KAPPA = 2 / 7  # R / cp, as in WRF
_NO_TIME = "0000-00-00_00:00:00"  # the stamp of static maps
_TOLERANCE = 0.1  # cells between a projected point and its place on the grid
_UNCHANGED = "Use the file as WRF wrote it, with all its attributes"


class _Recipe(NamedTuple):
    """How values at the cell centres follow from WRF's variables. The first gives the unit."""

    quantity: quantities.Quantity | None
    inputs: tuple[str, ...]
    formula: Callable[..., Floats] = np.asarray


def _temperature(theta: Floats, perturbation: Floats, base: Floats) -> Floats:
    return (theta + _BASE_THETA) * ((perturbation + base) / _REFERENCE_PRESSURE) ** _KAPPA


_RECIPES = {
    "U": _Recipe(quantities.EASTWARD_WIND, ("U",), lambda u: (u[..., 1:] + u[..., :-1]) / 2),
    "V": _Recipe(quantities.NORTHWARD_WIND, ("V",), lambda v: (v[:, 1:] + v[:, :-1]) / 2),
    "pressure (P + PB)": _Recipe(quantities.PRESSURE, ("P", "PB"), np.add),
    "temperature (from T)": _Recipe(quantities.TEMPERATURE, ("T", "P", "PB"), _temperature),
    "humidity (from QVAPOR)": _Recipe(quantities.HUMIDITY, ("QVAPOR",), lambda r: r / (1 + r)),
    "PSFC": _Recipe(quantities.SURFACE_PRESSURE, ("PSFC",)),
    "T2": _Recipe(quantities.SURFACE_TEMPERATURE, ("T2",)),
    "PBLH": _Recipe(quantities.MIXING_DEPTH, ("PBLH",)),
    "RAINC": _Recipe(quantities.RAIN_SO_FAR, ("RAINC",)),
    "SWDOWN": _Recipe(quantities.SUNLIGHT, ("SWDOWN",)),
    "HGT_M": _Recipe(None, ("HGT_M",)),
}


def wrf_contents(path: Path, dataset: netCDF4.Dataset) -> Contents | None:
    """List the records of a file. Return None if it is not WRF's, or holds only emissions."""
    names = dataset.variables.keys()
    if "Times" not in names or not {"south_north", "west_east"} <= dataset.dimensions.keys():
        return None
    if any(name.startswith("E_") for name in names) and "U" not in names:
        return None
    dataset.set_auto_mask(False)
    grid = _grid(path, dataset)
    recipes = {name: one for name, one in _RECIPES.items() if names >= set(one.inputs)}
    slabs = {name: _Faces(path, dataset, name) for one in recipes.values() for name in one.inputs}
    start = getattr(dataset, "SIMULATION_START_DATE", None)
    dataset["Times"].set_auto_chartostring(False)
    records = []
    for instant, characters in enumerate(dataset["Times"][:]):
        text = characters.tobytes().decode()
        records += [
            Record(
                path=path,
                name=name,
                unit=str(getattr(dataset[recipe.inputs[0]], "units", "")),
                quantity=recipe.quantity,
                time=_time(path, text),
                # Where two runs meet, the one that is ending has a boundary layer.
                standing=Standing.PRELIMINARY if text == start else Standing.FINAL,
                grid=grid,
                pressure=None,
                read=partial(_read, recipe, slabs, instant),
                since=_time(path, start) if start and name == "RAINC" else None,
            )
            for name, recipe in recipes.items()
            # Before its first step WRF writes no sunlight, which would pass for night or cloud.
            if not (name == "SWDOWN" and text == start)
        ]
    if not records:
        raise UnusableError(path, "it holds no weather", "Use the run's wrfout files", "WRF")
    return Contents("WRF", (*quantities.REQUIRED, quantities.PRESSURE), records)


class _Faces:
    """A variable, read with the extra row or column that it has if it lies on cell faces."""

    def __init__(self, path: Path, dataset: netCDF4.Dataset, name: str) -> None:
        variable = dataset[name]
        (rows, columns), shape = _shape(dataset), variable.shape
        self._extra = int(name == "V"), int(name == "U")
        expected = len(dataset["Times"]), rows + self._extra[0], columns + self._extra[1]
        if shape[:1] + shape[-2:] != expected:
            cause = f"{name} has the shape {shape}, which does not fit WRF's staggered grid"
            raise UnusableError(path, cause, _UNCHANGED, "WRF")
        self._slabs = Slabs(path, variable)

    def read(self, instant: int, crop: Crop) -> Floats:
        rows, columns = (
            np.arange(cells[0], cells[-1] + 1 + extra)
            for cells, extra in zip((crop.rows, crop.columns), self._extra, strict=True)
        )
        return self._slabs.read(instant, rows, columns)


def _read(recipe: _Recipe, slabs: dict[str, _Faces], instant: int, crop: Crop) -> Floats:
    with np.errstate(all="ignore"):  # bad values are reported once they are checked
        return recipe.formula(*(slabs[name].read(instant, crop) for name in recipe.inputs))


def _shape(dataset: netCDF4.Dataset) -> tuple[int, int]:
    return dataset.dimensions["south_north"].size, dataset.dimensions["west_east"].size


def _time(path: Path, text: str) -> np.datetime64:
    try:
        return np.datetime64("NaT" if text == _NO_TIME else text.replace("_", "T"), "ms")
    except ValueError as error:
        raise UnusableError(path, f"{text!r} is not a time", _UNCHANGED, "WRF") from error


def _projection(path: Path, dataset: netCDF4.Dataset) -> str:
    kind = int(dataset.MAP_PROJ)
    if kind not in (1, 2, 3):
        advice = "Use a run on a Lambert, polar stereographic or Mercator grid"
        raise UnusableError(path, f"its projection is MAP_PROJ = {kind}", advice, "WRF")
    parallel, meridian = float(dataset.TRUELAT1), float(dataset.STAND_LON)
    if kind == 1:
        return lambert_projection((parallel, float(dataset.TRUELAT2)), meridian, parallel)
    plane = f"stere +lat_0={np.copysign(90, parallel)}" if kind == 2 else "merc"
    return f"+proj={plane} +lat_ts={parallel} +lon_0={meridian} +R={WRF_EARTH_RADIUS}"


def _grid(path: Path, dataset: netCDF4.Dataset) -> Grid:
    """Anchor the grid on the cells' own coordinates: a cropped file keeps a stale centre."""
    suffix = "_M" if "XLAT_M" in dataset.variables else ""
    try:
        projection = _projection(path, dataset)
        steps = float(dataset.DX), float(dataset.DY)
        variables = dataset[f"XLONG{suffix}"], dataset[f"XLAT{suffix}"]
        # The last instant shows whether a nest has moved.
        lon, lat = (np.stack([one[0], one[-1]]) if one.ndim == 3 else one[:] for one in variables)
        points = pyproj.Proj(projection)(lon, lat)
    except (AttributeError, IndexError, pyproj.exceptions.ProjError) as error:
        cause = "its projection attributes, XLAT or XLONG are missing or invalid"
        raise UnusableError(path, cause, _UNCHANGED, "WRF") from error
    edges = []
    for found, step, index in zip(points, steps, np.indices(_shape(dataset))[::-1], strict=True):
        origins = found - step * index
        if not np.isfinite(origins).all() or np.ptp(origins) > _TOLERANCE * step:
            cause = "XLAT and XLONG do not lie on one fixed grid of its projection and spacing"
            raise UnusableError(path, cause, _UNCHANGED, "WRF")
        # Whole metres, so that rounding cannot part the grids of two files of one run.
        edges.append(origins.mean().round() + step * (np.arange(index.max() + 2) - 0.5))
    return Grid(edges[0], edges[1], projection)
