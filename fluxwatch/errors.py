"""The failures that are the user's to mend. Anything else is a bug and keeps its traceback."""

from collections.abc import Mapping
from pathlib import Path


class FluxwatchError(Exception):
    """A job cannot go on. The message gives the cause and the next step."""

    #: What had been achieved before it, fit for JSON.
    facts: Mapping[str, object] = {}


class SettingsError(FluxwatchError):
    """The settings or the command line are wrong."""


class InputError(FluxwatchError):
    """One file cannot be used."""

    def __init__(self, path: Path, cause: str, advice: str) -> None:
        super().__init__(path, cause, advice)
        self.path = path
        self.cause = cause
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}. {self.advice}."
