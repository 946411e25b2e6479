"""What the reader of each format hands on to be screened."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from fluxwatch.core.arrays import Bools, Ints
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import Species


@dataclass(frozen=True)
class Candidates:
    """Every row of a file as an observation of one gas, with NaN or NaT for what it lacks."""

    rows: Observations
    #: The faults that only this format has, in the order in which they are counted.
    faults: Mapping[str, Bools] = field(default_factory=dict)
    #: Tells apart true repeats that agree in all else, such as the two flasks of a pair.
    sample: Ints | None = None
    details: Mapping[str, object] = field(default_factory=dict)  # for ``inspect``


@dataclass(frozen=True)
class Contents:
    """A file that has been recognised."""

    format: str
    rows: int
    gases: Sequence[str]  # formulas in lower case
    read: Callable[[Species], Candidates]  # for one of ``gases``
