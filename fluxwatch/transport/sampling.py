"""The model's equivalent of each observation, gathered while the model runs."""

from dataclasses import replace

import numpy as np

from fluxwatch.core.arrays import Floats, Ints, kernel
from fluxwatch.core.interpolate import Stencil
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.windows import Window
from fluxwatch.transport.mesh import Mesh
from fluxwatch.transport.steps import LONGEST_CYCLE

_LEAST_SHARE = 0.01  # of a retrieval's prior; no logarithm is taken of less


def column_weights(columns: Observations, model_edges: Floats) -> tuple[Floats, Floats]:
    """Move columns' weights onto model layers by their overlap in pressure.

    ``model_edges`` is ``[observation, level + 1]`` in Pa; the lowest layer is stretched down to
    the observation's own ground. Returns the weights ``[observation, level]`` and the offset,
    which has gained the retrieval's prior for the air above the model's top.
    """
    lower, upper = columns.layer_edges[:, :-1, None], columns.layer_edges[:, 1:, None]
    thickness = np.maximum(lower - upper, 1e-9)  # layers that only pad have no weight
    share_below = np.clip((lower - model_edges[:, None, 1:]) / thickness, 0.0, 1.0)
    below = np.einsum("nl,nlk->nk", columns.weights, share_below)
    above_top = columns.weights * (1 - share_below[..., -1]) * columns.prior_profile
    return np.diff(below, axis=1, prepend=0.0), columns.offset + above_top.sum(axis=1)


def level_weights(observations: Observations, mesh: Mesh) -> tuple[Floats, Floats]:
    """Return each observation's weights ``[observation, level]`` on a mesh, and its offset."""
    weights = np.zeros((len(observations), mesh.layers))
    offset, is_column = observations.offset.astype(np.float64), observations.is_column
    columns = observations[is_column]
    # The layers follow the observation's own ground, so that a pixel higher than its cell's mean
    # terrain still sees the boundary layer.
    edges = mesh.pressure(mesh.sigma_edges, columns.layer_edges[:, 0]).T
    weights[is_column], offset[is_column] = column_weights(columns, edges)
    level = np.interp(observations.height[~is_column], mesh.heights, np.arange(mesh.layers))
    weights[~is_column] = np.maximum(1 - np.abs(level[:, None] - np.arange(mesh.layers)), 0)
    return weights, offset


def sample_field(field: Floats, observations: Observations, mesh: Mesh) -> Floats:
    """Return the mean of a steady ``[level, y, x]`` over what each observation sees."""
    profiles = Stencil.around(mesh.grid, observations.lon, observations.lat).apply(field)
    return np.asarray(
        np.average(profiles.T, 1, np.abs(level_weights(observations, mesh)[0]) + 1e-12)
    )


class Sampler:
    """Samples a run through one window; pass it to ``Transport.run`` as the observer.

    Concentrations are taken as linear in time between the model's cycles, so an instant is
    interpolated and a span is averaged. The part of a span beyond the window is left out.
    With ``sharp``, all but satellites, which see whole cells, take ``Stencil.sharp``. ``unit`` is
    that of the concentrations, in mol/mol.
    """

    def __init__(
        self,
        observations: Observations,
        mesh: Mesh,
        window: Window,
        reference: float,
        lanes: int,
        *,
        sharp: bool = False,
        unit: float = 1.0,
    ) -> None:
        self._logarithms, self._unit = _Logarithms(observations), unit
        rows = self._logarithms.rows
        self._stencil = _stencil(rows, mesh, sharp)
        self._levels, offset = level_weights(rows, mesh)
        #: How much each equivalent rises when the whole domain rises by one.
        self.sensitivity = self._logarithms.slopes(self._levels.sum(axis=1))
        self._constant = offset + reference * self._levels.sum(axis=1)
        # An instant is a span of one millisecond, which spares it a case of its own.
        start, end = window.elapsed(rows.start), window.elapsed(rows.end)
        self._start = np.clip(start, 0.0, window.duration - 1e-3)
        self._end = np.clip(end, self._start + 1e-3, window.duration)
        #: The samples of the concentrations as they are carried, ``[observation, lane]``.
        self.departures = np.zeros((len(rows), lanes))
        self._previous = 0.0
        self._held = np.zeros_like(self.departures)

    def __call__(self, concentration: Floats, seconds: float) -> None:
        """Take in the concentrations ``[level, y, x, lane]`` at ``seconds`` into the window."""
        levels, lanes = len(concentration), concentration.shape[-1]
        _gather(
            concentration.reshape(levels, -1, lanes), self._stencil.cells, self._stencil.weights,
            self._levels, self._start, self._end, self._previous, seconds, LONGEST_CYCLE,
            self._held, self.departures,
        )  # fmt: skip
        self._previous = seconds

    @property
    def equivalents(self) -> Floats:
        """The finished samples in mol/mol, ``[observation, lane]``."""
        return self._logarithms.summed(self._constant[:, None] + self._unit * self.departures)

    def of_profile(self, departure: Floats) -> Floats:
        """Return the equivalents of air that has one ``departure[level]``, in mol/mol, all over."""
        rows = self._constant + np.einsum("nk,k->n", self._levels, departure)
        return self._logarithms.summed(rows[:, None])[:, 0]


class _Logarithms:
    """Adds a linear row for each layer of a logarithmic observation, and sums those afterwards."""

    def __init__(self, seen: Observations) -> None:
        self._seen, self.rows = seen, seen
        self._owner, layer = np.nonzero(seen.weights * seen.logarithmic[:, None])
        self._weights, self._prior = (
            a[self._owner, layer] for a in (seen.weights, seen.prior_profile)
        )
        if layer.size:
            alone = np.eye(seen.weights.shape[1])[layer]
            layers = replace(seen[self._owner], weights=alone, offset=np.zeros(layer.size))
            self.rows = Observations.join([seen, layers])

    def summed(self, rows: Floats) -> Floats:
        values, layers = np.split(rows, [len(self._seen)])
        values[self._owner] = self._seen.offset[self._owner, None]
        logs = np.log10(np.maximum(layers, _LEAST_SHARE * self._prior[:, None]))
        np.add.at(values, self._owner, self._weights[:, None] * logs)
        return values

    def slopes(self, rows: Floats) -> Floats:
        values, layers = np.split(rows, [len(self._seen)])
        values[self._owner] = 0
        np.add.at(values, self._owner, layers * self._weights / (np.log(10) * self._prior))
        return values


def _stencil(observations: Observations, mesh: Mesh, sharp: bool) -> Stencil:
    plain = Stencil.around(mesh.grid, observations.lon, observations.lat)
    if not sharp:
        return plain
    stencil = Stencil.sharp(mesh.grid, observations.lon, observations.lat)
    wide = observations.on(Platform.SATELLITE)
    stencil.cells[wide, :4], stencil.weights[wide] = plain.cells[wide], 0
    stencil.weights[wide, :4] = plain.weights[wide]
    return stencil


@kernel
def _gather(
    q: Floats,
    cells: Ints,
    weights: Floats,
    levels: Floats,
    start: Floats,
    end: Floats,
    previous: float,
    now: float,
    longest_cycle: float,
    held: Floats,
    total: Floats,
) -> None:
    """Add the cycle that ends ``now`` to each mean, and hold the samples that the next may need."""
    sample = np.empty(q.shape[2])
    for n in range(len(total)):
        if end[n] <= previous or start[n] > now + longest_cycle:
            continue
        sample[:] = 0.0
        for corner in range(cells.shape[1]):
            for k in range(len(q)):
                weight = weights[n, corner] * levels[n, k]
                if abs(weight) > 1e-12:
                    values = q[k, cells[n, corner]]
                    for lane in range(len(sample)):
                        sample[lane] += weight * values[lane]
        first, last = max(start[n], previous), min(end[n], now)
        if last > first:
            share = (last - first) / (end[n] - start[n])
            late = ((first + last) / 2 - previous) / (now - previous)
            for lane in range(len(sample)):
                total[n, lane] += share * (held[n, lane] + late * (sample[lane] - held[n, lane]))
        held[n] = sample
