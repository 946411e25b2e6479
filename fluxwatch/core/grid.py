"""Horizontal grids with true cell areas."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyproj

from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.units import EARTH_RADIUS

WRF_EARTH_RADIUS = 6_370_000.0  # m; Lambert grids use it so that they can coincide with WRF's


def lambert_projection(parallels: tuple[float, float], meridian: float, latitude: float) -> str:
    """Return the PROJ definition of a Lambert conformal cone with its origin at ``latitude``."""
    return (
        f"+proj=lcc +lat_1={parallels[0]} +lat_2={parallels[1]} +lon_0={meridian} "
        f"+lat_0={latitude} +R={WRF_EARTH_RADIUS}"
    )


def wrap_longitude(lon: Floats | np.floating[Any], centre: Floats | float = 0.0) -> Floats:
    """Shift longitudes by whole turns to within 180 degrees of ``centre``."""
    return lon - 360.0 * np.floor((lon - centre + 180.0) / 360.0)


def cartesian(lon: Floats, lat: Floats) -> Floats:
    """Return points on the Earth as ``[..., 3]`` in metres from its centre."""
    lon, lat = np.radians(lon), np.radians(lat)
    axes = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
    return np.asarray(EARTH_RADIUS * np.stack(axes, axis=-1))


def edges_from_centres(centres: Floats) -> Floats:
    """Return the edges halfway between two or more cell centres, and half a cell beyond them."""
    centres = np.asarray(centres, dtype=np.float64)
    inner = _middles(centres)
    return np.concatenate([[2 * centres[0] - inner[0]], inner, [2 * centres[-1] - inner[-1]]])


def _middles(edges: Floats) -> Floats:
    return (edges[1:] + edges[:-1]) / 2


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells between straight, ascending edges in one map projection.

    With no ``projection`` the edges are longitudes and latitudes in degrees, and longitudes rise
    past 180 across the dateline. Otherwise they are metres in that PROJ or WKT definition.
    """

    x_edges: Floats
    y_edges: Floats
    projection: str | None = None

    def __post_init__(self) -> None:
        for edges in (self.x_edges, self.y_edges):
            if edges.size < 2 or not np.all(np.diff(edges) > 0):
                raise ValueError("a grid needs two or more strictly ascending edges on each axis")

    @classmethod
    def from_box(cls, west: float, south: float, east: float, north: float, step: float) -> Grid:
        """Tile a box with cells of about ``step`` degrees. ``east < west`` spans the dateline."""
        east += 360.0 * (east <= west)
        columns, rows = (max(1, round(span / step)) for span in (east - west, north - south))
        return cls(np.linspace(west, east, columns + 1), np.linspace(south, north, rows + 1))

    @classmethod
    def from_centre(
        cls, projection: str, centre: tuple[float, float], cells: tuple[int, int], step: float
    ) -> Grid:
        """Place ``cells`` (along x, along y) of ``step`` metres around a longitude and latitude."""
        x_edges, y_edges = (
            middle + step * (np.arange(count + 1) - count / 2)
            for middle, count in zip(pyproj.Proj(projection)(*centre), cells, strict=True)
        )
        return cls(x_edges, y_edges, projection)

    @cached_property
    def _identity(self) -> tuple[bytes, bytes, str | None]:
        return self.x_edges.tobytes(), self.y_edges.tobytes(), self.projection

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _proj(self) -> pyproj.Proj:
        return pyproj.Proj(self.projection)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of cells along ``(y, x)``."""
        return self.y_edges.size - 1, self.x_edges.size - 1

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.shape[0] * self.shape[1]

    @property
    def x(self) -> Floats:
        """Cell centres along x, in the grid's own coordinates."""
        return _middles(self.x_edges)

    @property
    def y(self) -> Floats:
        """Cell centres along y, in the grid's own coordinates."""
        return _middles(self.y_edges)

    @property
    def circles_the_earth(self) -> bool:
        """Whether the last column is the first one's neighbour."""
        span = self.x_edges[-1] - self.x_edges[0]
        return self.projection is None and bool(span > 360.0 - np.diff(self.x_edges).min() / 2)

    def project(self, lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
        """Turn longitudes, in either convention, and latitudes into the grid's coordinates."""
        if self.projection is None:
            return wrap_longitude(lon, (self.x_edges[0] + self.x_edges[-1]) / 2), lat
        x, y = self._proj(lon, lat)
        return x, y

    def unproject(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Turn the grid's coordinates into latitudes and longitudes that have no jump."""
        if self.projection is None:
            return x, y
        lon, lat = self._proj(x, y, inverse=True)
        middle, _ = self._proj(self.x.mean(), self.y.mean(), inverse=True)
        return wrap_longitude(lon, middle), lat

    def contains(self, lon: Floats, lat: Floats) -> Bools:
        """Say which points lie in a cell."""
        x, y = self.project(lon, lat)
        inside = (x >= self.x_edges[0]) & (x < self.x_edges[-1])
        return np.asarray(inside & (y >= self.y_edges[0]) & (y < self.y_edges[-1]))

    def tally(self, lon: Floats, lat: Floats, weights: Floats | None = None) -> Floats:
        """Count points, or sum their weights, in each cell ``[y, x]``."""
        x, y = self.project(lon, lat)
        return np.histogram2d(y, x, (self.y_edges, self.x_edges), weights=weights)[0]

    @cached_property
    def centres(self) -> tuple[Floats, Floats]:
        """Longitudes and latitudes of the cell centres, each ``[y, x]``."""
        return self.unproject(*np.meshgrid(self.x, self.y))

    @cached_property
    def nodes(self) -> tuple[Floats, Floats]:
        """Longitudes and latitudes where the edges cross, each ``[y + 1, x + 1]``."""
        return self.unproject(*np.meshgrid(self.x_edges, self.y_edges))

    @cached_property
    def corners(self) -> tuple[Floats, Floats]:
        """Longitudes and latitudes of each cell's corners, ``[y, x, 4]``, anticlockwise."""
        lon, lat = (
            np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=-1)
            for at in self.nodes
        )
        return lon, lat

    @cached_property
    def area(self) -> Floats:
        """True cell areas in m2, ``[y, x]``."""
        if self.projection is None:
            band = np.diff(np.sin(np.radians(self.y_edges)))
            return np.asarray(EARTH_RADIUS**2 * np.outer(band, np.diff(np.radians(self.x_edges))))
        on_map = np.outer(np.diff(self.y_edges), np.diff(self.x_edges))
        return np.asarray(on_map / np.asarray(self._proj.get_factors(*self.centres).areal_scale))

    @cached_property
    def face_lengths(self) -> tuple[Floats, Floats]:
        """Metres along the faces crossed in x, ``[y, x + 1]``, and in y, ``[y + 1, x]``."""
        points = cartesian(*self.nodes)
        across_x, across_y = (np.linalg.norm(np.diff(points, axis=a), axis=-1) for a in (0, 1))
        return across_x, across_y

    @cached_property
    def spacing(self) -> tuple[float, float]:
        """The mean cell size in metres along ``(y, x)``."""
        along_y, along_x = self.face_lengths
        return float(along_y.mean()), float(along_x.mean())

    @cached_property
    def rotation(self) -> Floats:
        """The angle in radians, anticlockwise, from east to the x axis, ``[y, x]``."""
        if self.projection is None:
            return np.zeros(self.shape)
        return np.asarray(
            -np.radians(np.asarray(self._proj.get_factors(*self.centres).meridian_convergence))
        )


def rotate(u: Floats, v: Floats, angle: Floats) -> tuple[Floats, Floats]:
    """Turn vectors anticlockwise. ``Grid.rotation`` turns grid winds into east and north ones."""
    cos, sin = np.cos(angle).astype(u.dtype), np.sin(angle).astype(u.dtype)
    return u * cos - v * sin, u * sin + v * cos
