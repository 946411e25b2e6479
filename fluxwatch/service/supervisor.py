"""Runs the cycle, and each target's deliveries beside it, as child processes."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from multiprocessing.connection import wait
from typing import Any, Self

import structlog

from fluxwatch.config import Settings
from fluxwatch.errors import Fault, FluxwatchError, OperatingError
from fluxwatch.jobs.order import Order
from fluxwatch.processes import GRACE_SECONDS, ChildLostError, Logged
from fluxwatch.service.clock import Clock
from fluxwatch.service.journal import Journal
from fluxwatch.service.task import Task
from fluxwatch.state.ledger.history import Ending

log = structlog.get_logger()

CYCLE = "cycle"
_LEDGER_FAULTS = Fault.LEDGER_DAMAGED, Fault.LEDGER_LOCKED


def delivery_task(target: str) -> str:
    """Name the task that serves a target."""
    return f"deliver:{target}"


class Supervisor:
    """It does nothing between calls of ``step``, and all of it in the calling thread."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        order: Callable[[datetime], Order] = Order,
        *,
        retries: bool = True,
        listener: Callable[[dict[str, Any]], None] = lambda fields: None,
    ) -> None:
        """Set up the tasks. ``listener`` hears the fields of every line that a child logs."""
        self._service, self._clock, self._listener = settings.service, clock, listener
        self._retry_seconds = settings.service.retry_seconds if retries else None
        self.journal = Journal(settings.output.state)
        self.cycle = Task(
            CYCLE,
            "fluxwatch.jobs.cycle:run_cycle",
            lambda: (settings, order(clock.now())),
            "acquire",
        )
        self.deliveries = [
            Task(
                delivery_task(name),
                "fluxwatch.jobs.deliver:deliver",
                partial(tuple, (settings, name)),
                "deliver",
            )
            for name in settings.delivery
        ]
        self.tasks = [self.cycle, *self.deliveries]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Stop the children, giving the cycle a moment to save its finished windows."""
        for task in self.tasks:
            task.is_wanted = False
            if task.child:
                task.child.ask_to_stop()
        deadline = time.monotonic() + GRACE_SECONDS
        for task in self.tasks:
            with suppress(FluxwatchError):
                while task.child and task.child.connection.poll(deadline - time.monotonic()):
                    if not isinstance(message := task.child.receive(), Logged):
                        break
                    self._hear(task, message)
            if task.child:
                task.child.close()
        self.journal.flush(is_last=True)

    @property
    def is_idle(self) -> bool:
        """Whether nothing is running, or about to."""
        now = time.monotonic()
        return not any(one.child or (one.is_wanted and now >= one.not_before) for one in self.tasks)

    def wake(self) -> None:
        """Have every task look for work."""
        for task in self.tasks:
            task.want(at_once=True)

    def step(self, seconds: float) -> None:
        """Start what is due, and attend to the children for up to so many seconds."""
        for task in self.tasks:
            try:
                task.start_if_due()
            except OSError as error:
                text = f"No process could be started ({error.strerror}). Check the unit's limits."
                self._end(task, OperatingError(Fault.CRASH, text))
        running = {task.child.connection: task for task in self.tasks if task.child}
        ready = wait(list(running), seconds)
        for connection, task in running.items():
            if connection in ready:
                self._receive(task)
            elif time.monotonic() - task.last_heard > 60 * self._service.stage_minutes:
                text = (
                    f"The {task.stage} stage made no progress for {self._service.stage_minutes:g} "
                    "minutes and was killed. If the domain is large, raise service.stage_minutes."
                )
                self._end(task, OperatingError(Fault.TIMEOUT, text))
        # Nothing is written on top of a damaged ledger.
        if not (self.cycle.error and self.cycle.error.fault in _LEDGER_FAULTS):
            self.journal.flush()

    def _receive(self, task: Task) -> None:
        assert task.child is not None
        try:
            message = task.child.receive()
        except ChildLostError as error:
            text = (
                f"The {task.stage} stage's process died ({error}); nothing saved was harmed. "
                "If it was killed, check the machine's memory."
            )
            self._end(task, OperatingError(error.fault, text))
        except FluxwatchError as error:
            if self._retry_seconds and error.fault == Fault.SECOND_INSTANCE:
                self._end(task, None, "Waiting for a command that is working in the state folder.")
            else:
                self._end(task, error)
        else:
            if isinstance(message, Logged):
                self._hear(task, message)
            else:
                self._time_stage(task)
                self._end(task, None, message.value)

    def _hear(self, task: Task, line: Logged) -> None:
        fields: dict[str, Any] = {"stage": task.stage, "day": task.day} | line.fields
        if task.stage_began is None or (fields["stage"], fields["day"]) != (task.stage, task.day):
            self._time_stage(task)
            task.stage, task.day, task.stage_began = (
                fields["stage"],
                fields["day"],
                time.monotonic(),
            )
        task.last_heard = time.monotonic()
        if line.level == "warning":
            task.warnings.add(warning := f"{task.day} {fields['event']}")
            if warning in task.old_warnings:
                return
        if "fault" in fields:
            self.journal.incident(task.stage, fields["fault"], self._now(), fields["event"])
        if "published" in fields:
            for delivery in self.deliveries:
                delivery.want()
        self._listener(fields)
        if line.level != "debug":
            getattr(log, line.level)(**fields)

    def _time_stage(self, task: Task) -> None:
        if task.stage_began is not None:
            self.journal.took(task.stage, time.monotonic() - task.stage_began)

    def _end(self, task: Task, error: FluxwatchError | None, waiting: str = "") -> None:
        now, message = self._now(), str(error) if error else waiting
        fault = error.fault if error else None
        here = log.bind(stage=task.stage, day=task.day)
        if error:
            self.journal.incident(task.stage, error.fault, now, message)
        # A fault that lasts is told once. With no retries, the caller tells of it.
        if error and self._retry_seconds and message != task.message:
            here.error(message, fault=error.fault)
        if task.error and not error:
            here.info(f"The task {task.name} works again.")
        if waiting and waiting != task.message:
            here.info(waiting)
        task.message = message
        task.end(error, self._retry_seconds)
        self.journal.ended(Ending(task.name, None if error else now, now, fault, message))

    def _now(self) -> float:
        return self._clock.now().timestamp()
