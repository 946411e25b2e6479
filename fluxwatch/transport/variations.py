"""How the members' weather differs: their own winds, mixing depths and convection."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.noise import generator, smooth_noise
from fluxwatch.core.simd import WIDTH
from fluxwatch.core.windows import EPOCH, HOUR
from fluxwatch.transport.air import Air
from fluxwatch.transport.mesh import Mesh


@dataclass(frozen=True)
class LaneWeather:
    """Each lane's departure from the shared weather.

    The wind's is the curl of a stream function. Having no divergence, it leaves the air mass and
    the vertical flux shared among the lanes, and conserves mass in each.
    """

    stream: Floats  # [y + 1, x + 1, lane], at the cells' corners
    gain: Floats  # [level], kg s-1 per unit of difference in the stream function
    depth_factor: Floats  # [y, x, lane]

    @classmethod
    def shared(cls, mesh: Mesh, lanes: int) -> LaneWeather:
        """Give all lanes the same weather."""
        levels, rows, columns = mesh.shape
        stream = np.zeros((rows + 1, columns + 1, lanes), np.float32)
        return cls(stream, np.zeros(levels), np.ones((rows, columns, lanes), np.float32))

    def repeated(self, times: int) -> LaneWeather:
        """Give the same weather to each of several gases whose lanes follow one another."""
        if times == 1:
            return self
        # Kept short, the stream function stays in the processor's cache.
        stream = np.pad(self.stream, ((0, 0), (0, 0), (0, WIDTH)), mode="wrap")
        return LaneWeather(stream, self.gain, np.tile(self.depth_factor, times))


@dataclass(frozen=True)
class Variations:
    """Random weather errors that are smooth in space and time, and need no saved state."""

    members: int
    wind_error: float  # the vector error as a share of each layer's root-mean-square wind
    mixing_error: float  # the standard deviation of the mixing depth's logarithm
    length: float  # m
    hours: int  # between independent draws
    seed: int
    convection_error: float = 0.0  # the same for the strength of convection
    plain: int = 0  # further lanes, after the members', that have the shared weather

    @property
    def lanes(self) -> int:
        """The number of lanes."""
        return self.members + self.plain

    def convection_at(self, time: np.datetime64, mesh: Mesh) -> Floats:
        """Return the members' factors ``[y, x, lane]`` on convection, whose mean is about one."""
        noise, error = self._noise(time, mesh, "convection")[:-1, :-1], self.convection_error
        offset = np.float32(error**2 / 2) * (np.arange(self.lanes) < self.members)
        return np.exp(np.float32(error) * noise - offset)

    def at(self, time: np.datetime64, air: Air, mesh: Mesh) -> LaneWeather:
        """Return the members' departures from ``air``."""
        noise = partial(self._noise, time, mesh)
        component = np.sqrt((air.u**2 + air.v**2).mean(axis=(1, 2), dtype=np.float64) / 2)
        gain = self.wind_error * component * mesh.shares * air.column_mass.mean() * self.length
        depth_factor = np.exp(np.float32(self.mixing_error) * noise("mixing")[:-1, :-1])
        return LaneWeather(noise("wind"), gain, depth_factor)

    def _noise(self, time: np.datetime64, mesh: Mesh, purpose: str) -> Floats:
        period = self.hours * HOUR
        earlier = EPOCH + (time - EPOCH) // period * period
        angle = np.pi / 2 * float((time - earlier) / period)
        # A cosine and a sine keep the variance at one between the draws.
        first, second = (_draw(self, mesh.grid, t, purpose) for t in (earlier, earlier + period))
        return np.float32(np.cos(angle)) * first + np.float32(np.sin(angle)) * second


@lru_cache(maxsize=6)
def _draw(variations: Variations, grid: Grid, time: np.datetime64, purpose: str) -> Floats:
    (rows, columns), (dy, dx) = grid.shape, grid.spacing
    lengths = variations.length / dy, variations.length / dx
    rng = generator(variations.seed, time, purpose)
    noise = smooth_noise(rng, (rows + 1, columns + 1), lengths, variations.members)
    return np.pad(noise, ((0, 0), (0, 0), (0, variations.plain)))
