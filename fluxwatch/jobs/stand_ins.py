"""Which of the files that a day used must now come from the archive."""

from pathlib import Path

from fluxwatch.config.roles import ORBITS
from fluxwatch.jobs.input_file import InputFile
from fluxwatch.state.ledger.days import UsedFile


def successor(old: UsedFile, present: list[InputFile]) -> InputFile | None:
    """Return the sound file at the same path, or else the same file in another folder.

    An orbit's name says all, so any namesake will do, however it was cropped.
    """
    namesakes = [one for one in present if one.path.name == old.name and not one.problem]
    same = (one for one in namesakes if one.origin == old.origin or old.role in ORBITS)
    moved = (one for one in namesakes if one.use().sha256 == old.sha256)
    return next(same, None) or next(moved, None)


def in_order(copies: list[InputFile], present: list[InputFile]) -> list[InputFile]:
    """Sort by origin, since the later of two files wins. A copy goes before its namesakes."""

    def place(one: InputFile) -> tuple[object, ...]:
        rivals = [other for other in present if one.is_copy and other.path.name == one.path.name]
        first = min(Path(other.origin) for other in (one, *rivals))
        return first, not one.is_copy, one.span or (0, 0)

    return sorted(copies + present, key=place) if copies else present
