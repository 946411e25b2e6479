"""The supervisor's entries in the ledger, held in memory while the ledger cannot take them."""

import time
from contextlib import suppress
from pathlib import Path

from fluxwatch.errors import FluxwatchError
from fluxwatch.state.ledger import open_ledger
from fluxwatch.state.ledger.history import Ending, Incident

_RETRY = 1.0  # s


class Journal:
    """What has happened since the last ``flush``. It cannot grow: like entries are merged."""

    def __init__(self, state: Path) -> None:
        self._state, self._next_try = state, 0.0
        self._endings: dict[str, Ending] = {}
        self._durations: dict[str, float] = {}
        self._incidents: dict[tuple[str, str], Incident] = {}

    def ended(self, ending: Ending) -> None:
        """Note how a task ended."""
        earlier = self._endings.get(ending.task, ending)
        self._endings[ending.task] = ending._replace(
            succeeded=ending.succeeded or earlier.succeeded
        )

    def took(self, stage: str, seconds: float) -> None:
        """Note how long a stage took."""
        self._durations[stage] = seconds

    def incident(self, stage: str, fault: str, when: float, message: str) -> None:
        """Count a fault."""
        earlier = self._incidents.get((stage, fault))
        times = earlier.times + 1 if earlier else 1
        self._incidents[stage, fault] = Incident(stage, fault, times, when, message)

    def flush(self, *, is_last: bool = False) -> None:
        """Write what is held, at most once a second, and never wait long for the ledger."""
        held = self._endings, self._durations, self._incidents
        if not any(held) or not (is_last or time.monotonic() >= self._next_try):
            return
        self._next_try = time.monotonic() + _RETRY
        # The task that meets the same fault reports it.
        with (
            suppress(FluxwatchError),
            open_ledger(self._state, wait=1 if is_last else 0.1) as ledger,
        ):
            if is_last:
                ledger.require_sound()
            ledger.history.enter(
                list(self._endings.values()), self._durations, list(self._incidents.values())
            )
            for entries in held:
                entries.clear()
