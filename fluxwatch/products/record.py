"""What a day used and what a reader must know of it; saved with its checkpoint, and published."""

from typing import Literal

from pydantic import BaseModel

Role = Literal["weather", "inventory", "boundary", "satellite", "stations"]


class InputUse(BaseModel):
    """One input file. Its counts cover the whole file, and so may reach beyond the day."""

    role: Role
    name: str
    sha256: str
    fate: Literal["used", "superseded", "unreadable"] = "used"
    detail: str = ""  # the file that superseded it, or why it could not be read
    kept: int | None = None
    rejected: dict[str, int] = {}


class Note(BaseModel):
    """A caveat, with a code for programs and a sentence for people."""

    code: str
    text: str


class DayRecord(BaseModel):
    """The provenance of one day."""

    inputs: list[InputUse] = []
    notes: list[Note] = []
    #: The day's observations by their fate in the filter, or by why they did not reach it.
    observations: dict[str, int] = {}

    def note(self, code: str, text: str) -> None:
        """Add a caveat."""
        self.notes.append(Note(code=code, text=text))

    def count(self, reason: str, number: int) -> None:
        """Add to the day's count of observations with one fate."""
        if number:
            self.observations[reason] = self.observations.get(reason, 0) + number
