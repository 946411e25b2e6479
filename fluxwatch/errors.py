"""The failures that are the user's to mend. Anything else is a bug and keeps its traceback."""

from collections.abc import Mapping
from enum import StrEnum, auto
from pathlib import Path


class Fault(StrEnum):
    """The kinds of trouble, as the metrics and the runbook name them."""

    SETTINGS = auto()
    INPUT = auto()
    DOWNLOAD = auto()
    BAD_FILE = auto()
    TOO_LATE = auto()
    DISK_FULL = auto()
    READ_ONLY = auto()
    STORAGE = auto()
    LEDGER_LOCKED = auto()
    LEDGER_DAMAGED = auto()
    CHECKPOINT_DAMAGED = auto()
    PRODUCT_LOST = auto()
    DELIVERY = auto()
    PORT_IN_USE = auto()
    SECOND_INSTANCE = auto()
    CLOCK_JUMP = auto()
    TIMEOUT = auto()
    CRASH = auto()


class FluxwatchError(Exception):
    """A job cannot go on. The message gives the cause and the next step."""

    fault = Fault.INPUT
    #: What had been achieved before it, fit for JSON.
    facts: Mapping[str, object] = {}


class OperatingError(FluxwatchError):
    """The machine, the stored state or a process has failed, rather than an input."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(fault, message)
        self.fault = fault

    def __str__(self) -> str:
        return str(self.args[1])


class SettingsError(FluxwatchError):
    """The settings or the command line are wrong."""

    fault = Fault.SETTINGS


class NotYetError(FluxwatchError):
    """A day's input is on its way. That is no failure: the day runs at a later wake."""


class MissingWeatherError(FluxwatchError):
    """A day lacks some of its weather, which is a failure once it is overdue."""


class InputError(FluxwatchError):
    """One file cannot be used."""

    def __init__(self, path: Path, cause: str, advice: str) -> None:
        super().__init__(path, cause, advice)
        self.path = path
        self.cause = cause
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}. {self.advice}."
