"""Which of the files that a day used must now come from the archive."""

from collections.abc import Iterator

from fluxwatch.jobs.input_file import DayFiles, InputFile, Span
from fluxwatch.state.ledger.days import UsedFile


def no_longer_provided(used: list[UsedFile], present: DayFiles, day: Span) -> Iterator[UsedFile]:
    """Yield the files that have no successor among the day's ``present`` ones, or a shorter one.

    A table that was only trimmed at its start comes with the span that was cut off.
    """
    origins = {one.origin for one in used}
    for old in used:
        if not old.archived or old.role == "inventory" or old.first is None or old.last is None:
            continue
        new = _successor(old, [one for one in present[old.role] if not one.problem], origins)
        if new is None or new.span is None:
            yield old
        elif old.role == "stations":  # rows that were removed anywhere else are corrections
            if new.span[0] > max(old.first, day[0]):
                yield old._replace(last=min(old.last, new.span[0]))
        elif new.span[0] > max(old.first, day[0]) or new.span[1] < min(old.last, day[1]):
            yield old


def _successor(old: UsedFile, present: list[InputFile], origins: set[str]) -> InputFile | None:
    """Return the file at the same path, or else one of the same name in a new folder."""
    same = (one for one in present if one.origin == old.origin)
    moved = (one for one in present if one.path.name == old.name and one.origin not in origins)
    return next(same, None) or next(moved, None)
