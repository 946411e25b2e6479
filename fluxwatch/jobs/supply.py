"""Supplying a day with its inputs: choosing them, reading them safely, and archiving them."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain
from pathlib import Path

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY, end_of
from fluxwatch.config.roles import BOUNDARIES, SATELLITES, Role
from fluxwatch.errors import (
    FluxwatchError,
    InputError,
    MissingWeatherError,
    NotYetError,
    OperatingError,
)
from fluxwatch.jobs.acquire import Catalogue
from fluxwatch.jobs.files import signature
from fluxwatch.jobs.input_file import DayFiles, InputFile, Span, serving
from fluxwatch.jobs.prepare import PreparedDay, Survey, prepare, read_through, survey
from fluxwatch.jobs.reader import HostileFileError, Reader, patience
from fluxwatch.jobs.stand_ins import in_order, successor
from fluxwatch.processes import ChildLostError
from fluxwatch.state.archive import Archive
from fluxwatch.state.ledger import Ledger
from fluxwatch.state.ledger.days import Offer, UsedFile


class Supply:
    """The inputs of any day, from the input folders or else from the archive."""

    def __init__(
        self, settings: Settings, ledger: Ledger, archive: Archive, reader: Reader
    ) -> None:
        self._settings, self._ledger = settings, ledger
        self._archive, self._reader = archive, reader
        self.catalogue = Catalogue(settings, ledger, reader)

    def look_again(self) -> None:
        """List the input folders anew, since files have been downloaded."""
        self.catalogue = Catalogue(self._settings, self._ledger, self._reader)

    def offered(self, day: date) -> dict[Role, list[str]]:
        """Return, by role, a token for each sound file of a day that is in the input folders."""
        return {
            role: [
                hashlib.sha256(f"{one.origin!r} {one.signature}".encode()).hexdigest()[:12]
                + self.catalogue.lists(role)
                for one in files
                if not one.problem
            ]
            for role, files in self._present(day).items()
            if role != "inventory"
        }

    def removed(self, day: date) -> list[UsedFile]:
        """Return the files that a day used, and that have no successor in the input folders."""
        return [old for old, new in self._successors(day) if new is None]

    def altered(self, day: date, role: Role) -> list[UsedFile]:
        """Return those of a role whose successors have other content."""
        pairs = (pair for pair in self._successors(day) if pair[0].role == role)
        return [old for old, new in pairs if new and new.use().sha256 != old.sha256]

    def _successors(self, day: date) -> list[tuple[UsedFile, InputFile | None]]:
        present = self._present(day)
        return [
            (old, successor(old, present[old.role]))
            for old in self._ledger.days.uses(day, day)
            if old.archived and old.role != "inventory" and self._settings.inputs(old.role)
        ]

    def copy_of(self, used: UsedFile) -> InputFile | None:
        """Return the archive's copy of a file, if it has a sound one."""
        path = self._archive.find(used.sha256, used.name)
        if path is None or used.first is None or used.last is None:
            return None
        span = used.first, used.last
        return InputFile(used.role, path, used.origin, used.sha256, span, is_copy=True)

    def survey(self, day: date, roles: Collection[Role], settings: Settings) -> dict[Role, str]:
        """Return the digests of what some roles would now give a day under some settings."""
        return self._read(survey, settings, day, roles)[0].digests

    def prepare(
        self, day: date, missing: Sequence[str]
    ) -> tuple[PreparedDay, list[UsedFile], dict[str, Offer]]:
        """Read and archive a day's inputs; return them, and what the ledger keeps of them.

        ``missing`` says what could not be downloaded.
        """
        if writing := self.catalogue.unsettled & {"inventory", *BOUNDARIES}:
            raise NotYetError(f"A file of the {min(writing)} is still being written.")
        try:
            prepared, files = self._read(prepare, self._settings, day)
        except MissingWeatherError as error:
            raise MissingWeatherError("\n".join([str(error), *missing[-3:]])) from None
        for text in missing:
            prepared.record.note("not_downloaded", text)
        by_path, used = {(one.role, one.path): one for one in files}, []
        for entry in prepared.record.inputs:
            file = by_path[entry.role, entry.path]
            # Most orbits miss the domain, and would fill the archive for nothing.
            gave = entry.fate == "used" and (entry.role not in SATELLITES or bool(entry.kept))
            if gave and not file.is_copy:
                if not file.path.exists() or signature(file.path.stat()) != file.signature:
                    raise NotYetError(f"{file.path} changed while it was being read.")
                self._archive.add(file.path, entry.sha256)
            span = file.span or (None, None)
            used.append(UsedFile(entry.role, file.origin, entry.sha256, entry.fate, gave, *span))
        offered = self.offered(day).items()
        return prepared, used, {role: Offer(new, prepared.digests[role]) for role, new in offered}

    def _read[Read: Survey](
        self, function: Callable[..., Read], settings: Settings, day: date, *more: object
    ) -> tuple[Read, list[InputFile]]:
        """Call the reader until every file that stops it is set aside."""
        is_large, bad_copies = False, set[Path]()
        revised: list[Role] = ["stations"]  # a table may have been trimmed
        while True:
            by_role = self._files(day, revised, bad_copies)
            files = list(chain(*by_role.values()))
            paths, each = (one.path for one in files), self._settings.service.read_seconds
            seconds = None if is_large else patience(paths, each)
            try:
                result = self._reader.call(function, settings, day, by_role, *more, seconds=seconds)
            except MissingWeatherError:
                if "weather" in revised or not self.altered(day, "weather"):
                    raise
                revised.append("weather")  # what the day had before fills the gaps
            except (InputError, ChildLostError) as error:
                bad = self._blame(error, [one for one in files if not one.problem])
                if not bad and isinstance(error, InputError):
                    raise
                if not bad and is_large:
                    text = f"The reader of {day} died ({error}). Check the machine's memory."
                    raise OperatingError(error.fault, text) from error
                is_large = not bad  # with no file to blame, it may only have needed more time
                self.catalogue.quarantine(bad)
                bad_copies |= {one.path for one in bad if one.is_copy}
            else:
                why = {e.path: e.detail for e in result.record.inputs if e.fate == "unreadable"}
                self.catalogue.quarantine(
                    replace(one, problem=why[one.path]) for one in files if one.path in why
                )
                return result, files

    def _blame(self, error: FluxwatchError, files: list[InputFile]) -> list[InputFile]:
        """Return the file that an error names, or those that the reader dies of one by one."""
        if isinstance(error, InputError):
            # An inventory's faults may lie between its files, and stop the run in any case.
            named = (one for one in files if one.path == error.path and one.role != "inventory")
            return [one.failed(error) for one in named]
        found, seconds = [], self._settings.service.read_seconds
        for file in files:
            try:
                self._reader.call_on(file.path, read_through, file, read_seconds=seconds)
            except HostileFileError as hostile:
                found.append(file.failed(hostile))
        return found

    def _files(self, day: date, revised: list[Role], bad_copies: set[Path]) -> DayFiles:
        """Choose a day's files, with copies of those removed, or altered in a ``revised`` role."""
        # Going on without part of the inventory would give a wrong answer.
        if bad := next((one for one in self.catalogue.files["inventory"] if one.problem), None):
            raise FluxwatchError(f"{bad.path}: {bad.problem}")
        used = self.removed(day) + [old for role in revised for old in self.altered(day, role)]
        copies = [one for one in map(self.copy_of, used) if one and one.path not in bad_copies]
        chosen = {}
        for role, files in self.catalogue.files.items():
            theirs = [one for one in copies if one.role == role]
            near = serving(role, theirs + files, self._span(day), self._settings)
            chosen[role] = in_order(*([f for f in near if f.is_copy == c] for c in (True, False)))
        return chosen

    def _present(self, day: date) -> DayFiles:
        files, span = self.catalogue.files, self._span(day)
        return {role: serving(role, files[role], span, self._settings) for role in files}

    def _span(self, day: date) -> Span:
        first, last = (end_of(self._settings, one).timestamp() for one in (day - DAY, day))
        return first, last
