"""Adaptive inflation in one window: which blocks it acts on, and what bounds it."""

from dataclasses import replace

import numpy as np

from fluxwatch.config import InflationSettings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations
from fluxwatch.inversion.ensemble import State
from fluxwatch.inversion.inflation import Evidence, damp, first_factors, inflate, lesson
from fluxwatch.inversion.kernels import Lesson
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.sampling import sample_field

_FACTORS_OF = {"concentration": "air_inflation", "log_factors": "source_inflation"}


def with_inflation(state: State, settings: InflationSettings | None) -> State:
    """Give a state its inflation factors, or take them away: the setting may change on any day."""
    if settings is None:
        return replace(state, air_inflation=None, source_inflation=None)
    if state.air_inflation is not None:
        return state
    air, sources = (
        first_factors(block.shape[:-1], settings, np.float32)
        for block in (state.concentration, state.log_factors[0])
    )
    return replace(state, air_inflation=air, source_inflation=sources)


class Inflater:
    """It acts on the air and on the current day's sources. Making one damps the factors."""

    def __init__(self, state: State, settings: InflationSettings, mesh: Mesh) -> None:
        self._state, self._settings, self._mesh = state, settings, mesh
        self._factors = {name: state.blocks()[own] for name, own in _FACTORS_OF.items()}
        self._applied = {name: damp(one, settings) for name, one in self._factors.items()}

    def inflate(self, seen: Observations, equivalents: Floats) -> Floats:
        """Inflate the state, and the equivalents as the air around each; return their factors."""
        state, air = self._state, self._applied["concentration"]
        # Nothing flushes the sources as the wind does the air, so their spread would grow for good
        # where observations have ceased. It is never taken past what no observation would leave.
        own, free = (logs[0].var(axis=-1) for logs in (state.log_factors, state.free_log_factors))
        room = np.maximum(np.divide(free, own, out=np.ones_like(own), where=own > 0), 1)
        self._applied["log_factors"] = np.minimum(self._applied["log_factors"], room)
        inflate(state.concentration, air)
        inflate(state.log_factors[0], self._applied["log_factors"])
        inflate(equivalents, factor := sample_field(air, seen, self._mesh))
        return factor

    def lessons(self, evidence: Evidence) -> dict[str, Lesson]:
        """Return, by block, what teaches the factors of its first rows."""
        return {
            name: lesson(
                factors.reshape(len(factors), -1, 2, copy=False),
                self._applied[name].reshape(len(factors), -1),
                evidence,
                self._settings,
            )
            for name, factors in self._factors.items()
        }
