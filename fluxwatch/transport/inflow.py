"""The air that enters through the domain's four edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import EPOCH, HOUR


def rim(values: Floats) -> Floats:
    """Turn ``[..., y, x]`` into ``[..., edge cell]``: the west, east, south and north edges."""
    edges = values[..., 0], values[..., -1], values[..., 0, :], values[..., -1, :]
    return np.concatenate(edges, axis=-1)


@dataclass(frozen=True)
class Inflow:
    """Mole fractions beyond the edges, as departures from the tracer's reference."""

    times: Times  # ascending; before the first and after the last, the nearest one holds
    shared: Floats  # [time, level, edge cell], in the order of ``rim``
    offsets: Floats | float = 0.0  # [edge cell, lane], or [level, edge cell, lane]
    gain: Floats | float = 1.0  # [lane], on the shared part

    @classmethod
    def from_fields(cls, times: Times, fields: Sequence[Floats]) -> Inflow:
        """Take the edges of some ``[level, y, x]`` fields."""
        return cls(times, np.stack([rim(field) for field in fields]).astype(np.float32))

    @classmethod
    def uniform(cls, shape: tuple[int, int, int], departure: Floats | float = 0.0) -> Inflow:
        """Let the same air, or the same profile ``[level, 1, 1]``, in everywhere and always."""
        return cls.from_fields(np.array([EPOCH]), [np.full(shape, departure)])

    def at(self, time: np.datetime64) -> Floats:
        """Return the part that the lanes share, ``[level, edge cell]``."""
        hours = (self.times - time) / HOUR
        share, earlier = np.modf(np.interp(0.0, hours, np.arange(len(hours))))
        first, second = (
            self.shared[int(earlier)],
            self.shared[min(int(earlier) + 1, len(hours) - 1)],
        )
        return np.asarray(first + np.float32(share) * (second - first))

    def by_lane(self, time: np.datetime64, lanes: int) -> Floats:
        """Return each lane's inflow, ``[level, edge cell, lane]``."""
        return (self.at(time)[..., None] * (np.ones(lanes) * self.gain) + self.offsets).astype(
            np.float32
        )


@dataclass(frozen=True)
class Inflows:
    """That of several gases that react, whose lanes follow one another. It comes out in ppb."""

    parts: Sequence[Inflow]  # with no reference

    def by_lane(self, time: np.datetime64, lanes: int) -> Floats:
        """Return each lane's inflow, which no offset makes negative."""
        each = [part.by_lane(time, lanes // len(self.parts)) for part in self.parts]
        return np.asarray(np.concatenate(each, axis=-1).clip(0) / np.float32(PPB))
