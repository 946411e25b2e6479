"""Where the air at an observation has come from."""

from collections.abc import Sequence

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import cartesian, rotate
from fluxwatch.core.interpolate import Stencil
from fluxwatch.core.units import EARTH_RADIUS
from fluxwatch.transport.air import Air
from fluxwatch.transport.mesh import Mesh

_PLUME_DEPTH = 1500.0  # m; recent emissions travel with the wind below this height


def low_wind(lon: Floats, lat: Floats, weather: Sequence[Air], mesh: Mesh) -> Floats:
    """Return the mean wind near the ground at some points, as Cartesian ``[point, 3]`` in m s-1."""
    low = slice(max(1, int(np.searchsorted(mesh.heights, _PLUME_DEPTH))))
    u, v = np.mean([(air.u[low].mean(axis=0), air.v[low].mean(axis=0)) for air in weather], axis=0)
    east, north = Stencil.around(mesh.grid, lon, lat).apply(
        np.stack(rotate(u, v, mesh.grid.rotation))
    )
    eastward, northward = cartesian(lon + 90, 0 * lat), cartesian(lon, lat + 90)
    return np.asarray((east[:, None] * eastward + north[:, None] * northward) / EARTH_RADIUS)


def upwind(points: Floats, wind: Floats, seconds: float, furthest: float) -> Floats:
    """Move Cartesian ``points`` back along ``wind`` for ``seconds``, by ``furthest`` m at most."""
    speed = np.linalg.norm(wind, axis=1, keepdims=True)
    moved = points - wind * np.minimum(seconds, furthest / np.maximum(speed, 1e-9))
    return np.asarray(moved * (EARTH_RADIUS / np.linalg.norm(moved, axis=1, keepdims=True)))
