"""The chemistry on a mesh, after each of the transport's cycles."""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.sun import sun_height
from fluxwatch.core.units import PPB, Species
from fluxwatch.core.windows import Window, seconds, solar_hour
from fluxwatch.transport.air import Air
from fluxwatch.transport.chemistry.conditions import conditions
from fluxwatch.transport.chemistry.pathways import COUNTERS, ODD_OXYGEN, SPANS, with_counters
from fluxwatch.transport.chemistry.rates import Rate, slow_constants, sun_factors
from fluxwatch.transport.chemistry.reactions import (
    CARRIED,
    DEPOSITION,
    EMITTED,
    FLOORS,
    SLOW,
    TOLERANCE,
    reactions,
)
from fluxwatch.transport.chemistry.solver import Solver
from fluxwatch.transport.inflow import Inflow, Inflows
from fluxwatch.transport.model import Observer, Tracer, Transport

# With this molar mass, a flux in moles raises mole fractions that are in ppb.
_MIXTURE = Species("mixture", "mixture", PPB, "ppb", (0.0, 1.0))
_ODD = [CARRIED.index(name) for name in ODD_OXYGEN]


class Reactor:
    """Carries ``amounts[level, y, x, species, lane]`` of ``CARRIED``, in ppb, through some weather.

    The species ride side by side as the transport's lanes. Radicals stay in their cells, and begin
    each run at nothing, so they need no saving. ``factors`` is the solver's ``[factor, lane]``.
    """

    def __init__(
        self,
        transport: Transport,
        weather: Sequence[Air],
        land: Floats,
        aerosol: float,
        factors: Floats,
        *,
        watched: int = 0,
        table: Mapping[str, Rate] | None = None,
    ) -> None:
        self._transport, self._weather, self._mesh = transport, weather, transport.mesh
        self._table = table or reactions() | DEPOSITION
        self._solver = Solver(self._table, FLOORS, TOLERANCE, CARRIED, SLOW)
        self._surface, self._factors, self._watched = (land, aerosol), factors, watched
        self._marks = [seconds(air.time - weather[0].time) for air in weather]
        self._interval, self._done = -1, 0.0
        self._constants: Floats = np.empty(0)
        others, shape = len(self._solver.mechanism.species) - len(CARRIED), self._mesh.grid.shape
        self._rest = np.zeros((np.prod(self._mesh.shape), others, factors.shape[1]), np.float32)
        #: How often the solver gave up in each column, ``[y, x]``.
        self.failures = np.zeros(shape, np.float32)
        #: Of the last ``watched`` lanes in the lowest layer, in ppb: each hour's mean ozone; and as
        #: ``[span, term, y, x, lane]`` the pathways, then the change that chemistry really made.
        self.ozone = np.zeros((round(self._marks[-1] / 3600), *shape, watched), np.float32)
        self.pathways = np.zeros((len(SPANS), len(COUNTERS) + 1, *shape, watched), np.float32)

    def run(
        self,
        amounts: Floats,
        inflows: Mapping[str, Inflow],
        emissions: Callable[[Window], Floats],
        release: Floats,
        observers: Mapping[str, Observer],
    ) -> None:
        """Advance in place, and show some species to their observers after each cycle.

        The emissions are ``[kind, y, x, species, lane]`` of ``EMITTED``, in mol m-2 s-1.
        """

        def after_cycle(_: Floats, gone: float) -> None:
            if gone:
                self._react(amounts.reshape(-1, *amounts.shape[-2:], copy=False), gone)
            for name, observer in observers.items():
                observer(amounts[..., CARRIED.index(name), :], gone)

        tracer = Tracer(
            _MIXTURE,
            0.0,
            Inflows([inflows[name] for name in CARRIED]),
            lambda span: emissions(span).reshape(len(release), *self._mesh.grid.shape, -1),
            release,
            emitting=len(EMITTED) * amounts.shape[-1],
        )
        lanes = amounts.reshape(*self._mesh.shape, -1, copy=False)
        self._transport.run(lanes, tracer, self._weather, after_cycle)

    def _react(self, amounts: Floats, gone: float) -> None:
        middle, span, grid = (self._done + gone) / 2, gone - self._done, self._mesh.grid
        if (interval := bisect(self._marks, middle)) != self._interval:
            before, after = self._weather[interval - 1 : interval + 1]
            at = conditions(before, after, self._mesh, *self._surface)
            self._interval, self._constants = interval, slow_constants(self._table, at)
        height = sun_height(self._weather[0].time, middle, *grid.centres)
        sun = sun_factors(self._table, height.astype(np.float32))
        lowest = np.s_[: grid.size, :, amounts.shape[-1] - self._watched :]
        first = np.concatenate([amounts[lowest], self._rest[lowest]], axis=1)
        failures = self._solver.advance(
            amounts, self._constants, self._factors, span, rest=self._rest, sun=sun
        )[1]
        self.failures += failures.reshape(self._mesh.shape).sum(axis=0)
        if self._watched:
            self._account(first, amounts[lowest], sun, middle, span)
        self._done = gone

    def _account(self, first: Floats, last: Floats, sun: Floats, when: float, span: float) -> None:
        """Run the watched boxes once more with counters, which would slow all the others."""
        grid, factors = self._mesh.grid, self._factors[:, -self._watched :]
        made = (last[:, _ODD] - first[:, _ODD]).sum(axis=1)
        counters = np.zeros((grid.size, len(COUNTERS), self._watched), np.float32)
        self._counting.advance(
            first, self._constants[: grid.size], factors, span, rest=counters, sun=sun
        )
        terms = np.concatenate([counters.swapaxes(0, 1), made[None]]).reshape(
            self.pathways.shape[1:]
        )
        hour = (solar_hour(np.asarray(self._weather[0].time), grid.centres[0]) + when / 3600) % 24
        for sums, (start, end) in zip(self.pathways, SPANS.values(), strict=True):
            sums += terms * ((start <= hour) & (hour < end))[..., None]
        ozone = last[:, CARRIED.index("O3")].reshape(self.ozone.shape[1:])
        self.ozone[int(when // 3600)] += ozone * (span / 3600)

    @cached_property
    def _counting(self) -> Solver:
        order = *self._solver.mechanism.species, *COUNTERS
        return Solver(with_counters(self._table), FLOORS, TOLERANCE, order, SLOW)
