"""Maps of emission in files, and reading weighted sums of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from fluxwatch.adapters.cf_grid import Layout
from fluxwatch.adapters.inventory.units import EmissionUnit
from fluxwatch.adapters.netcdf import numbers, open_netcdf
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError

_IMPOSSIBLE_FLUX = 100.0  # kg m-2 s-1; only a fill value that was not declared is so large


@dataclass(frozen=True)
class Source:
    """One sector in one file. Axes that are not picked, averaged or horizontal are summed."""

    path: Path
    variable: str
    sector: str
    periods: tuple[Window, ...] = field(compare=False, repr=False)
    layout: Layout = field(compare=False, repr=False)
    unit: EmissionUnit = field(compare=False)
    picks: tuple[tuple[str, int], ...] = ()  # the index along each axis that has a fixed one
    time_axis: str | None = field(default=None, compare=False)
    ensemble_axes: tuple[str, ...] = field(default=(), compare=False)
    #: The m2 of a cell, ``[y, x]``, to which its fluxes refer.
    stated_area: Floats | float | None = field(default=None, compare=False, repr=False)
    product: str = field(default="", compare=False)  # such as EDGAR, if it is a known one
    part: str = field(default="", compare=False)  # its species, if that is only part of the gas
    mechanism: str = field(default="", compare=False)  # that which such a species belongs to
    addends: tuple[Source, ...] = field(default=(), compare=False, repr=False)  # the other parts
    #: Returns the one map of a file that has no axes, ``[y, x]``.
    read: Callable[[], Floats] | None = field(default=None, compare=False, repr=False)

    @property
    def parts(self) -> tuple[Source, ...]:
        """Itself, and the species that are added to it."""
        return self, *self.addends


@lru_cache(maxsize=4)
def in_order(grid: Grid, dimensions: tuple[str, str]) -> Layout:
    """Return the layout of maps that begin in the south-west, which files on one grid share."""
    rows, columns = map(np.arange, grid.shape)
    return Layout(grid, dimensions, rows, columns, np.ones(columns.size))


@dataclass(frozen=True)
class Term:
    """One time step of a source, and the weight in s-1 that makes its amounts a flux."""

    source: Source
    step: int
    weight: float


def merged(terms: Iterable[Term], factor: float = 1.0) -> tuple[Term, ...]:
    """Return ``factor`` times a sum of terms, with each step in it once."""
    weights: defaultdict[tuple[Source, int], float] = defaultdict(float)
    for term in terms:
        weights[term.source, term.step] += term.weight
    return tuple(Term(source, step, weight * factor) for (source, step), weight in weights.items())


def read_sum(terms: Iterable[Term]) -> tuple[Field, Bools]:
    """Return a sum of terms in kg m-2 s-1 of true area, and the cells that no term gives."""
    first, *others = (Term(part, t.step, t.weight) for t in terms for part in t.source.parts)
    total, missing = _read(first)
    gross = np.abs(total) if others else total
    for term in others:
        flux, gaps = _read(term)
        total += flux
        gross += np.abs(flux)
        missing &= gaps
    if others:
        # Where a total and its parts cancel, what is left is the rounding of float32.
        total[np.abs(total) < 1e-6 * gross] = 0.0
    return Field(first.source.layout.grid, total), missing


def _stored(source: Source, step: int) -> tuple[Floats, tuple[str, ...]]:
    """Return a step's values, and their axes."""
    if source.read:
        return source.read(), source.layout.dimensions
    picks = dict(source.picks) | ({source.time_axis: step} if source.time_axis else {})
    with open_netcdf(source.path) as dataset:
        variable = dataset[source.variable]
        axes = tuple(axis for axis in variable.dimensions if axis not in picks)
        values = numbers(variable, tuple(picks.get(a, slice(None)) for a in variable.dimensions))
    return values, axes


def _read(term: Term) -> tuple[Floats, Bools]:
    source = term.source
    values, axes = _stored(source, term.step)
    given = np.isfinite(values)
    values[~given] = 0.0
    if members := tuple(map(axes.index, source.ensemble_axes)):
        values /= given.sum(axis=members, keepdims=True).clip(min=1)
    extra = tuple(i for i, axis in enumerate(axes) if axis not in source.layout.dimensions)
    plane = tuple(axis for axis in axes if axis in source.layout.dimensions)
    flux = source.layout.arrange(values.sum(axis=extra), plane)

    flux *= source.unit.factor * term.weight
    if not source.unit.per_area:
        flux /= source.layout.grid.area
    elif source.stated_area is not None:
        flux *= source.stated_area / source.layout.grid.area
    else:
        flux *= source.layout.crowding
    if (peak := max(flux.max(), -flux.min())) > _IMPOSSIBLE_FLUX:
        cause = f"{source.variable!r} reaches an impossible {peak:.3g} kg m-2 s-1"
        raise InputError(source.path, cause, "Check its units, and declare its _FillValue")
    return flux, ~source.layout.arrange(np.asarray(given.any(axis=extra)), plane)
