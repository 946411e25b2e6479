"""``serve``: wake on schedule, supervise the work, and report health until told to stop."""

import signal
import threading
import time
from contextlib import ExitStack
from datetime import timedelta

import structlog

from fluxwatch import __version__
from fluxwatch.config import Settings
from fluxwatch.config.size import require_room
from fluxwatch.errors import Fault, FluxwatchError, OperatingError
from fluxwatch.processes import caught
from fluxwatch.service.clock import Clock
from fluxwatch.service.endpoints import listening
from fluxwatch.service.monitor import Monitor
from fluxwatch.service.notify import Notifier
from fluxwatch.service.schedule import Schedule
from fluxwatch.service.supervisor import Supervisor
from fluxwatch.service.task import Task
from fluxwatch.state.continuity import require_state_fits
from fluxwatch.state.lock import only_one

log = structlog.get_logger()

_TURN = 0.2  # s; how soon a signal or a wake is noticed


def serve(settings: Settings, listen: str, clock: Clock) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP is a wake out of turn."""
    notifier, woken = Notifier(), threading.Event()
    with ExitStack() as stack:
        stopping = stack.enter_context(caught(signal.SIGTERM, signal.SIGINT))
        nudges = stack.enter_context(caught(signal.SIGHUP))
        supervisor = stack.enter_context(Supervisor(settings, clock))
        monitor = Monitor(settings, clock, supervisor)

        def count(fault: Fault, text: str) -> None:
            supervisor.journal.incident("serve", fault, clock.now().timestamp(), text)

        try:
            _claim(stack, settings)
            require_room(settings)
            require_state_fits(settings)
            address = stack.enter_context(listening(listen, monitor))
        except FluxwatchError as error:
            count(error.fault, str(error))
            raise
        schedule = stack.enter_context(Schedule(settings.service, woken.set))
        log.info(f"Fluxwatch {__version__} is serving on http://{address}", address=address)
        notifier.send("READY=1")  # before catching up, which may take days

        woken.set()
        while not stopping:
            if jump := clock.watch():
                text = _describe(jump, clock)
                log.warning(text, fault=Fault.CLOCK_JUMP)
                count(Fault.CLOCK_JUMP, text)
                schedule.realign()
            if woken.is_set() or nudges:
                woken.clear()
                nudges.clear()
                supervisor.wake()
            supervisor.step(_TURN)
            monitor.last_turn = time.monotonic()
            notifier.alive(_status(supervisor.cycle))
        notifier.send("STOPPING=1")
    log.info("Stopped.")


def _claim(stack: ExitStack, settings: Settings) -> None:
    """Be the state folder's only service. If it cannot be written to, the cycle will say so."""
    try:
        stack.enter_context(only_one(settings.output.state, "service", note=settings.fingerprint()))
    except OperatingError as error:
        if error.fault == Fault.SECOND_INSTANCE:
            raise


def _describe(jump: float, clock: Clock) -> str:
    text = (
        f"The clock jumped {'ahead' if jump > 0 else 'back'} by {timedelta(0, round(abs(jump)))}."
    )
    if not clock.is_in_doubt:
        return f"{text} It agrees with its earlier self again."
    return f"{text} For six hours, or until a restart, the earlier time counts. Check the clock."


def _status(cycle: Task) -> str:
    if cycle.child:
        return f"Working: {cycle.stage} {cycle.day or ''}"
    return f"Failing: {cycle.message}" if cycle.error else cycle.message or "Up to date"
