"""Choosing time steps that keep every sweep stable and monotone."""

from dataclasses import dataclass

import numba
import numpy as np

from fluxwatch.core.arrays import Floats, Ints, parallel_kernel
from fluxwatch.transport.mass_flux import MassFlux
from fluxwatch.transport.variations import LaneWeather

LONGEST_CYCLE = 900.0  # s; emission, mixing and sampling happen once a cycle
_COURANT = 0.95  # the most of a cell's air that one sweep may take out
_LARGEST_DRIFT = 0.3  # the most of a cell's air that half a cycle's divergence may add or remove


@dataclass(frozen=True)
class Steps:
    """How a span of steady fluxes is divided.

    A *cycle* is half horizontal advection, the work in the columns, and the other half. Fast
    levels and rows take several steps, so a jet does not slow the air below it.
    """

    cycles: int
    horizontal: Ints  # [level], steps in half a cycle
    vertical: Ints  # [y], steps in a cycle

    @classmethod
    def stable(cls, flux: MassFlux, lanes: LaneWeather) -> Steps:
        """Find the fewest steps that are safe for every lane."""
        net_x, net_y = np.diff(flux.x, axis=2), np.diff(flux.y, axis=1)
        # The second sweep of a step finds less air where the first one diverged.
        taken = np.maximum(
            _leaving(flux.x[:, :, :-1], flux.x[:, :, 1:]) + np.maximum(net_y, 0),
            _leaving(flux.y[:, :-1], flux.y[:, 1:]) + np.maximum(net_x, 0),
        )
        taken += lanes.gain.astype(np.float32)[:, None, None] * _strongest_outflow(lanes.stream)
        half = flux.duration / 2
        across = half * (taken / flux.mass).max(axis=(1, 2))
        upward = flux.duration * (_leaving(flux.z[:-1], flux.z[1:]) / flux.mass).max(axis=(0, 2))
        drift = half * (np.abs(net_x + net_y) / flux.mass).max(axis=(1, 2))

        # The lowest level takes one step, so that air cannot pass a source cell between emissions.
        lowest = across[0] / _COURANT + drift[0]
        least = flux.duration / LONGEST_CYCLE, drift.max() / _LARGEST_DRIFT, lowest
        cycles = int(np.ceil(max(least)))
        horizontal = np.ceil(across / (_COURANT * (cycles - drift)))
        vertical = np.ceil(upward / (_COURANT * (cycles - drift.max())))
        return cls(cycles, *(np.maximum(n, 1).astype(np.int64) for n in (horizontal, vertical)))

    def worker_of_level(self) -> Ints:
        """Deal the levels out to the threads, so that each has about as many steps."""
        load = np.zeros(numba.get_num_threads())
        workers = np.empty_like(self.horizontal)
        for level in np.argsort(-self.horizontal):
            workers[level] = load.argmin()
            load[workers[level]] += self.horizontal[level]
        return workers


def _leaving(lower_face: Floats, upper_face: Floats) -> Floats:
    return np.maximum(upper_face, 0) - np.minimum(lower_face, 0)


@parallel_kernel
def _strongest_outflow(stream: Floats) -> Floats:
    """Bound, over lanes, what a stream function takes from each cell in a step's two sweeps."""
    out = np.empty((stream.shape[0] - 1, stream.shape[1] - 1), np.float32)
    for j in numba.prange(out.shape[0]):
        bound = np.empty(stream[j, 1:].size, np.float32)
        sw, se = stream[j, :-1].ravel(), stream[j, 1:].ravel()
        nw, ne = stream[j + 1, :-1].ravel(), stream[j + 1, 1:].ravel()
        for n in range(len(bound)):
            west, east, south, north = nw[n] - sw[n], ne[n] - se[n], se[n] - sw[n], ne[n] - nw[n]
            twist = abs(east - west)
            bound[n] = max(max(abs(west), abs(east)), max(abs(south), abs(north))) + twist + twist
        # Floats that are not negative sort like their bits, and only integers reduce as vectors.
        bits = bound.view(np.int32).reshape(out.shape[1], -1)
        for i in range(len(bits)):
            largest = np.int32(0)
            for lane in range(bits.shape[1]):
                largest = max(largest, bits[i, lane])
            out[j, i] = np.int32(largest).view(np.float32)
    return out
