"""Air mass fluxes that agree with the change in surface pressure."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from fluxwatch.core.arrays import Floats
from fluxwatch.core.windows import seconds
from fluxwatch.transport.air import Air
from fluxwatch.transport.mesh import Mesh


@dataclass(frozen=True)
class MassFlux:
    """Dry air through each face in kg s-1, steady between two instants, and the air it moves."""

    x: Floats  # [level, y, x + 1], positive along x
    y: Floats  # [level, y + 1, x], positive along y
    z: Floats  # [level + 1, y, x], positive upward; zero at the ground and the top
    mass: Floats  # kg in each cell at the start, [level, y, x]
    duration: float  # s

    @classmethod
    def between(cls, before: Air, after: Air, mesh: Mesh) -> MassFlux:
        """Balance the mean of two instants' winds, so that every cell ends with its right mass."""
        grid, shares = mesh.grid, mesh.shares[:, None, None]
        duration = seconds(after.time - before.time)
        x_length, y_length = grid.face_lengths
        along_x = before.u * before.column_mass + after.u * after.column_mass
        along_y = before.v * before.column_mass + after.v * after.column_mass
        x = _on_faces(along_x, axis=2) * x_length * (shares / 2)
        y = _on_faces(along_y, axis=1) * y_length * (shares / 2)

        gain = (after.column_mass - before.column_mass) * grid.area / duration
        potential = _solve_poisson(-gain - _outflow(x.sum(axis=0), y.sum(axis=0)))
        x += shares * np.diff(potential[1:-1], axis=1)
        y += shares * np.diff(potential[:, 1:-1], axis=0)

        z = np.zeros((mesh.layers + 1, *grid.shape))
        np.cumsum((-_outflow(x, y) - shares * gain)[:-1], axis=0, out=z[1:-1])
        mass = shares * (before.column_mass * grid.area)
        single = np.float32
        return cls(
            x.astype(single), y.astype(single), z.astype(single), mass.astype(single), duration
        )


def _outflow(x: Floats, y: Floats) -> Floats:
    return np.diff(x, axis=-1) + np.diff(y, axis=-2)


def _on_faces(values: Floats, axis: int) -> Floats:
    """Average neighbours along an axis; the outer faces take their own cell's value."""
    values = np.moveaxis(values, axis, -1)
    faces = values[..., :1], (values[..., 1:] + values[..., :-1]) / 2, values[..., -1:]
    return np.ascontiguousarray(np.moveaxis(np.concatenate(faces, axis=-1), -1, axis))


def _solve_poisson(outflow: Floats) -> Floats:
    """Find the potential whose gradient is the least flux with this net outflow from each cell.

    It is zero in the ring of cells around the domain, which is returned too: the edges are open.
    """
    along_y, along_x = (
        2 * np.cos(np.pi * np.arange(1, size + 1) / (size + 1)) - 2 for size in outflow.shape
    )
    modes = fft.dstn(outflow, type=1) / (along_y[:, None] + along_x)
    return np.pad(np.asarray(fft.idstn(modes, type=1)), 1)
