"""One job under supervision: its child process, its deadline and its retries."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from fluxwatch.errors import FluxwatchError
from fluxwatch.processes import Child

_LONGEST_PAUSE = 3600.0  # s


@dataclass
class Task:
    """Times here are monotonic, so the system's clock has no say in them."""

    name: str
    function: str
    arguments: Callable[[], tuple[object, ...]]
    first_stage: str

    child: Child | None = None
    stage: str = ""
    day: str | None = None
    stage_began: float | None = None
    last_heard: float = 0.0
    is_wanted: bool = False
    not_before: float = 0.0
    failures: int = 0  # in a row
    error: FluxwatchError | None = None  # of its last ending
    message: str = ""  # the same in words, or what it was waiting for
    #: The warnings of this run and the last: one that comes every time is told only once.
    warnings: set[str] = field(default_factory=set)
    old_warnings: set[str] = field(default_factory=set)

    def want(self, *, at_once: bool = False) -> None:
        """Ask for one more run. Unless ``at_once``, a pause after a failure is kept."""
        self.is_wanted = True
        self.not_before = 0.0 if at_once else self.not_before

    def start_if_due(self) -> None:
        """Start its child, if it is wanted, idle and not pausing."""
        if self.is_wanted and self.child is None and time.monotonic() >= self.not_before:
            self.is_wanted, self.child = False, Child()
            self.stage, self.day, self.stage_began = self.first_stage, None, None
            self.old_warnings, self.warnings = self.warnings, set()
            self.last_heard = time.monotonic()
            self.child.begin(self.function, *self.arguments())

    def end(self, error: FluxwatchError | None, retry_seconds: float | None) -> None:
        """Discard its child. After a failure, plan a retry, or with no ``retry_seconds`` none."""
        if self.child is not None:
            self.child.close()
        self.child, self.error = None, error
        self.failures = self.failures + 1 if error else 0
        if error and retry_seconds is None:
            self.is_wanted, self.not_before = False, math.inf
        elif error and retry_seconds:
            pause = min(retry_seconds * 2 ** min(self.failures - 1, 30), _LONGEST_PAUSE)
            self.is_wanted, self.not_before = True, time.monotonic() + pause
