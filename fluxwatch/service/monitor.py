"""What the endpoints answer: the metrics, whether the service is alive, and whether it is ready."""

import time
from collections.abc import Iterator

from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from fluxwatch.config import Settings
from fluxwatch.errors import Fault, OperatingError
from fluxwatch.service.clock import Clock
from fluxwatch.service.metrics import live_metrics, operation_metrics, science_metrics
from fluxwatch.service.report import Report
from fluxwatch.service.supervisor import Supervisor
from fluxwatch.state.ledger import open_ledger

_STUCK = 60.0  # s without a turn of the main loop
_COMMIT = 10.0  # s; a lock that lasts longer is not just an entry being written


class Monitor(Collector):
    """Called from the server's threads, it only reads what the main thread keeps."""

    def __init__(self, settings: Settings, clock: Clock, supervisor: Supervisor) -> None:
        self._settings, self._clock, self._supervisor = settings, clock, supervisor
        self._last: Report | None = None
        self._locked_since: float | None = None
        self.last_turn = time.monotonic()

    def collect(self) -> Iterator[Metric]:
        """Yield every metric that can be known."""
        cycle, (report, error) = self._supervisor.cycle, self._read()
        errors = [error, *(task.error for task in self._supervisor.tasks)]
        faults = [one.fault for one in errors if one] + [Fault.CLOCK_JUMP] * self._clock.is_in_doubt
        yield from live_metrics(self._settings, faults, cycle.stage if cycle.child else "")
        if report:
            yield from operation_metrics(self._settings, report)
            yield from science_metrics(report)

    def why_not_alive(self) -> str:
        """Return what is wrong with the service itself, which a restart would mend."""
        return "stuck" if time.monotonic() - self.last_turn > _STUCK else ""

    def why_not_ready(self) -> str:
        """Return the fault that keeps days from being made. A dead target is none."""
        error = self._read()[1] or self._supervisor.cycle.error
        return self.why_not_alive() or (error.fault if error else "")

    def _read(self) -> tuple[Report | None, OperatingError | None]:
        """Read the ledger. While a task commits to it, the last reading answers without delay."""
        try:
            wait = 0.005 if self._last else 1.0
            with open_ledger(self._settings.output.state, create=False, wait=wait) as ledger:
                self._last = Report.of(ledger, self._settings, self._clock.now())
        except OperatingError as error:
            since = self._locked_since = self._locked_since or time.monotonic()
            if error.fault != Fault.LEDGER_LOCKED or time.monotonic() - since > _COMMIT:
                return None, error
        else:
            self._locked_since = None
        return self._last, None
