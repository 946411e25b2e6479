"""Air-quality monitors: their mass units, their errors, and their means within a cell."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.grid import Grid, wrap_longitude
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import CO, HCHO, NO2, O3, Species
from fluxwatch.core.windows import EPOCH, HOUR

#: The species that may be given by mass, and each one's least error in ug m-3. NO2's is that of
#: Feng et al. (2024); CO's is half of the step in which networks report it.
MONITORED = {NO2: 1.0, O3: 1.0, CO: 50.0, HCHO: 1.0}
_RELATIVE_ERROR = 0.005
_GAMMA, _RADIUS = 0.5, 500.0  # of the error of representation; the radius is in m
_GAS_CONSTANT, _PRESSURE, _FREEZING = 8.314462618, 101_325.0, 273.15  # SI
_INLET_STEP, _ALTITUDE_STEP = 50.0, 250.0  # m; a tower's top or a summit is in other air


def microgram(species: Species, celsius: Floats | float) -> Floats:
    """Return 1 ug m-3 in mol/mol, for volumes that are referred to 1 atm and a temperature."""
    volume = _GAS_CONSTANT * (_FREEZING + np.asarray(celsius)) / _PRESSURE  # m3 mol-1
    return np.asarray(1e-9 * volume / species.molar_mass)


def measurement_error(value: Floats, species: Species) -> Floats:
    """Return a routine analyser's standard deviation. Both are in mol/mol."""
    return MONITORED[species] * microgram(species, 25.0) + _RELATIVE_ERROR * np.abs(value)


def elbern_error(value: Floats, species: Species, grid: Grid) -> Floats:
    """Add to that the error of standing for a whole cell (Elbern et al. 2007, ACP 7, 3749)."""
    spacing = np.sqrt(np.prod(grid.spacing))
    return np.asarray(
        measurement_error(value, species) * np.sqrt(1 + _GAMMA**2 * spacing / _RADIUS)
    )


def cells_of(seen: Observations, grid: Grid) -> Ints:
    """Return the flat index of the cell of each observation, all of which lie in the grid."""
    x, y = grid.project(seen.lon, seen.lat)
    row, column = np.digitize(y, grid.y_edges) - 1, np.digitize(x, grid.x_edges) - 1
    return np.asarray(row * grid.shape[1] + column)


def cell_means(seen: Observations, grid: Grid) -> Observations:
    """Average the stations of each cell by hour, taking their errors as independent.

    A cell with several sites is named after its centre, even in hours when only one reports.
    """
    if not len(seen):
        return seen
    seen = seen.sorted()  # so that the sums do not depend on the order of files
    cell = cells_of(seen, grid)
    lon, lat = (centres.ravel()[cell] for centres in grid.centres)
    rows = pd.DataFrame(
        {name: getattr(seen, name) for name in ("site", "lat", "height", "altitude", "value")}
        | {"lon": wrap_longitude(seen.lon, lon), "variance": seen.error**2, "count": seen.count}
        | {"start": seen.start, "end": seen.end, "index": np.arange(len(seen))}
    )
    place = [cell, seen.height // _INLET_STEP, np.nan_to_num(seen.altitude // _ALTITUDE_STEP)]
    is_shared = rows.groupby(place)["site"].transform("nunique").to_numpy() > 1
    length = np.maximum(seen.end - seen.start, HOUR) / HOUR
    groups = rows.groupby([*place, (seen.time - EPOCH) // HOUR, length])
    mean = groups[["lon", "lat", "height", "altitude", "value", "variance"]].mean()
    first = groups["index"].first().to_numpy()
    names = [
        _cell_name(x, y) if shared else site
        for x, y, shared, site in zip(
            wrap_longitude(lon[first]), lat[first], is_shared[first], seen.site[first], strict=True
        )
    ]
    means = Observations.at_points(
        dataset=seen.dataset[first],
        site=np.array(names),
        lon=wrap_longitude(mean["lon"].to_numpy()),
        start=groups["start"].min().to_numpy("datetime64[ms]"),
        end=groups["end"].max().to_numpy("datetime64[ms]"),
        error=np.sqrt(mean["variance"].to_numpy() / groups.size().to_numpy()),
        **{name: mean[name].to_numpy() for name in ("lat", "height", "altitude", "value")},
    )
    return replace(means, count=groups["count"].sum().to_numpy())


def _cell_name(lon: float, lat: float) -> str:
    return f"cell {abs(lat):.2f}{'S' if lat < 0 else 'N'} {abs(lon):.2f}{'W' if lon < 0 else 'E'}"
