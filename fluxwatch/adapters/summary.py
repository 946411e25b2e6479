"""What ``inspect`` says of a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Summary:
    """A file's format, and what would be read from it.

    The counts are of observations, or of the values of a gridded file's main variable.
    """

    format: str  # the product's name, such as "ERA5"
    kept: int
    rejected: Mapping[str, int]  # by reason, in snake case
    mean: float | None  # over the kept values, in ``unit``; None if there are none
    unit: str
    details: Mapping[str, object] = field(default_factory=dict)  # further facts, fit for JSON
