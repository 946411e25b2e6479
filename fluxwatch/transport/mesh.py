"""The model's cells: a grid, under layers that follow the terrain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid

STANDARD_PRESSURE = 100_000.0  # Pa
STANDARD_SCALE_HEIGHT = 8_400.0  # m, at 287 K
_LOWEST_LAYER = 600.0  # Pa, about 50 m


@dataclass(frozen=True)
class Mesh:
    """Layers that each hold a fixed share of the air between the ground and ``top`` (Pa)."""

    grid: Grid
    layers: int = 16
    top: float = 10_000.0

    @property
    def shape(self) -> tuple[int, int, int]:
        """The number of cells along ``(level, y, x)``."""
        return self.layers, *self.grid.shape

    @cached_property
    def shares(self) -> Floats:
        """Each layer's share of the column; they grow upward by a constant ratio."""
        ratios = np.linspace(1.0, 10.0, 9001)
        sums = (ratios[:, None] ** np.arange(self.layers)).sum(axis=1)
        ratio = np.interp((STANDARD_PRESSURE - self.top) / _LOWEST_LAYER, sums, ratios)
        thickness = ratio ** np.arange(self.layers)
        return np.asarray(thickness / thickness.sum())

    @cached_property
    def sigma_edges(self) -> Floats:
        """The share of the column above each layer edge, from 1 at the ground to 0."""
        return np.append(np.cumsum(self.shares[::-1])[::-1], 0.0)

    @cached_property
    def sigma(self) -> Floats:
        """The share of the column above the middle of each layer."""
        return self.sigma_edges[:-1] - self.shares / 2

    def pressure(self, sigma: Floats, surface_pressure: Floats | float) -> Floats:
        """Return the pressure in Pa at each of ``sigma``, ``[sigma, ...]``."""
        return self.top + np.multiply.outer(sigma, surface_pressure - self.top)

    def scale_heights(self, sigma: Floats) -> Floats:
        """Return how many scale heights ``sigma`` lies above ground at the standard pressure."""
        return np.asarray(np.log(STANDARD_PRESSURE / self.pressure(sigma, STANDARD_PRESSURE)))

    @cached_property
    def heights(self) -> Floats:
        """The typical height of each layer's middle above the ground, in m."""
        return STANDARD_SCALE_HEIGHT * self.scale_heights(self.sigma)

    def release_profile(self, lowest: float, highest: float) -> Floats:
        """Share out among the layers a source spread evenly between two heights in m."""
        edges = STANDARD_SCALE_HEIGHT * self.scale_heights(self.sigma_edges)
        below = np.clip((edges - lowest) / max(highest - lowest, 1e-6), 0.0, 1.0)
        below[-1] = 1.0
        return np.diff(below)
