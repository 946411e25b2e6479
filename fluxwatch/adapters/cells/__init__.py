"""Reading a table's columns as text, numbers, times and durations, however they are spelled.

Columns repeat themselves, so each distinct cell is parsed once.
"""

from fluxwatch.adapters.cells.numbers import DecimalMark, NumberStyle, durations, numbers
from fluxwatch.adapters.cells.text import (
    AmbiguousCellError,
    gases_named,
    labels,
    names_gas,
    settled_by_settings,
)
from fluxwatch.adapters.cells.times import from_zone, times
from fluxwatch.adapters.cells.units import REFERENCE, scales

__all__ = [
    "REFERENCE",
    "AmbiguousCellError",
    "DecimalMark",
    "NumberStyle",
    "durations",
    "from_zone",
    "gases_named",
    "labels",
    "names_gas",
    "numbers",
    "scales",
    "settled_by_settings",
    "times",
]
