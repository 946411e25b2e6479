"""What the reader of each format hands on: a list of records, not yet read."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np

from fluxwatch.adapters.crop import Crop
from fluxwatch.adapters.weather.quantities import Quantity
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError


class UnusableError(InputError):
    """A file is sound and of a known product, but laid out in a way that cannot drive a run."""

    def __init__(self, path: Path, cause: str, advice: str, product: str = "ERA5") -> None:
        super().__init__(path, cause, advice)
        self.product = product


class Standing(IntEnum):
    """Of two records of the same variable and instant, the lower is used."""

    FINAL = 0
    UNSTATED = 1
    PRELIMINARY = 2
    FORECAST = 3


@dataclass(frozen=True)
class Record:
    """One variable at one instant.

    ``read`` returns float32 values in ``unit``, ``[y, x]`` or ``[level, y, x]`` from the ground
    up, with NaN where they are missing. Winds run along the axes of ``grid``.
    """

    path: Path
    name: str
    unit: str
    quantity: Quantity | None  # None if a run has no use for it
    time: np.datetime64  # NaT in a file of static maps
    standing: Standing
    grid: Grid
    pressure: Floats | None  # Pa, [level], if the levels are pressure levels
    read: Callable[[Crop], Floats]
    lead: int = 0  # hours from the start of its forecast to ``since``, or else to ``time``
    since: np.datetime64 | None = None  # where a sum or a mean begins; it ends at ``time``


@dataclass(frozen=True)
class Contents:
    """The records of one file, which can be read for as long as it is open."""

    product: str
    required: Sequence[Quantity]
    records: Sequence[Record]

    @property
    def times(self) -> Times:
        """The instants that have any record, sorted."""
        times = np.array([record.time for record in self.records], "datetime64[ms]")
        return np.unique(times[~np.isnat(times)])


def absent(wanted: Iterable[Quantity], present: Container[Quantity | None]) -> list[str]:
    """Describe the wanted quantities that are not present."""
    return [quantity.description for quantity in wanted if quantity not in present]


def stamp(time: np.datetime64) -> str:
    """Write an instant for people."""
    return str(np.datetime_as_string(time, unit="m", timezone="UTC"))
