"""One input file, and which of a role's files serve a day."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.config.roles import BOUNDARIES, Role
from fluxwatch.core.observations import Reading
from fluxwatch.core.windows import EPOCH, Window, seconds
from fluxwatch.errors import FluxwatchError, InputError
from fluxwatch.products.folders import sha256
from fluxwatch.products.record import InputUse

#: The first and last instant in a file, in seconds since 1970.
Span = tuple[float, float]


def epoch(time: np.datetime64) -> float:
    """Return an instant in the terms of a ``Span``."""
    return seconds(time - EPOCH)


@dataclass(frozen=True)
class InputFile:
    """A file in the input folders, or the archive's copy of one that was there."""

    role: Role
    path: Path
    origin: str  # its path in the input folders
    signature: str  # changes when its content may have
    span: Span | None = None
    problem: str = ""  # why it cannot be used
    is_copy: bool = False

    def touches(self, window: Window) -> bool:
        """Say whether it may hold a time in the window, or its end."""
        return self.overlaps((epoch(window.start), epoch(window.end)))

    def overlaps(self, span: Span) -> bool:
        """Say whether it may hold a time in a span."""
        return self.span is None or (self.span[0] <= span[1] and self.span[1] >= span[0])

    def failed(self, error: FluxwatchError) -> InputFile:
        """Mark it as unreadable."""
        why = f"{error.cause}. {error.advice}." if isinstance(error, InputError) else str(error)
        return replace(self, problem=why.replace(f"{self.path.parent}/", ""))

    def use(self, reading: Reading | None = None) -> InputUse:
        """Make its entry in a day's record."""
        entry = InputUse(role=self.role, name=self.path.name, path=self.path, sha256="")
        with suppress(OSError):  # a file that cannot be opened is named without a checksum
            entry.sha256 = _checksum(self.path, self.signature)
        if self.problem:
            entry.fate, entry.detail = "unreadable", self.problem
        if reading is not None:
            entry.kept, entry.rejected = len(reading.kept), dict(sorted(reading.rejected.items()))
        return entry


DayFiles = dict[Role, list[InputFile]]


def serving(
    role: Role, files: Sequence[InputFile], day: Span, settings: Settings
) -> list[InputFile]:
    """Choose the files that a day may need, and those whose times are unknown."""
    first, last = day
    if role == "weather":
        gap = settings.weather.max_gap_hours * 3600
        first, last = first - gap, last + gap
    elif role in BOUNDARIES:  # the nearest field on either side, however far
        spans = [one.span for one in files if one.span and not one.problem]
        first = max((min(end, first) for start, end in spans if start <= first), default=first)
        last = min((max(start, last) for start, end in spans if end >= last), default=last)
    return [one for one in files if one.overlaps((first, last))]


@lru_cache(maxsize=1024)
def _checksum(path: Path, signature: str) -> str:
    return sha256(path)
