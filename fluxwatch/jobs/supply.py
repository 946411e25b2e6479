"""Supplying a day with its inputs: choosing them, reading them safely, and archiving them."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from fluxwatch.config import Settings
from fluxwatch.core.windows import Window
from fluxwatch.errors import FluxwatchError, InputError, NotYetError, OperatingError
from fluxwatch.jobs.acquire import Catalogue, sources
from fluxwatch.jobs.files import signature
from fluxwatch.jobs.input_file import DayFiles, InputFile, serving
from fluxwatch.jobs.prepare import PreparedDay, Survey
from fluxwatch.jobs.reader import HostileFileError, Reader, patience
from fluxwatch.processes import ChildLostError
from fluxwatch.products.record import Role
from fluxwatch.state.archive import Archive
from fluxwatch.state.ledger import Ledger
from fluxwatch.state.ledger.days import Met, Use


class Supply:
    """The inputs of any day, from the input folders or else from the archive."""

    def __init__(
        self, settings: Settings, ledger: Ledger, archive: Archive, reader: Reader
    ) -> None:
        self._settings, self._ledger = settings, ledger
        self._archive, self._reader = archive, reader
        self.catalogue = Catalogue(settings, ledger, reader)

    def offered(self, day: date) -> dict[Role, list[str]]:
        """Return, by role, a token for each sound file of a day that is in the input folders."""
        return {
            role: [
                hashlib.sha256(f"{one.origin!r} {one.signature}".encode()).hexdigest()[:12]
                for one in self._serving(role, files, day)
                if not one.problem
            ]
            for role, files in self.catalogue.files.items()
            if role != "inventory"
        }

    def removed(self, first: date, last: date = date.max) -> list[Use]:
        """Return the files that some days used, and that the input folders no longer provide."""
        wanted = {role for role, where in sources(self._settings).items() if where} - {"inventory"}
        uses = [use for use in self._ledger.days.uses(first, last) if use.archived]
        spans = {
            (one.role, one.origin): one.span
            for files in self.catalogue.files.values()
            if uses
            for one in files
            if not one.problem
        }
        return [
            use
            for use in uses
            if use.role in wanted and not _is_replaced(use, spans.get((use.role, use.origin)))
        ]

    def copy_of(self, use: Use) -> Path | None:
        """Return the archive's copy of a file, if it has a sound one."""
        return self._archive.find(use.sha256, Path(use.origin).name)

    def survey(self, day: date, roles: Collection[Role]) -> dict[Role, str]:
        """Return the digests of what some roles would now give a day."""
        result: Survey = self._read("survey", day, roles)[0]
        return result.digests

    def prepare(self, day: date) -> tuple[PreparedDay, list[Use], dict[str, Met]]:
        """Read and archive a day's inputs; return them, and what the ledger keeps of them."""
        if writing := self.catalogue.unsettled & {"inventory", "boundary"}:
            raise NotYetError(f"A file of the {min(writing)} is still being written.")
        prepared, files = self._read("prepare", day)
        uses = []
        for entry in prepared.record.inputs:
            # Most orbits miss the domain, and would fill the archive for nothing.
            gave = entry.fate == "used" and (entry.role != "satellite" or bool(entry.kept))
            named = (one for one in files[entry.role] if one.origin == entry.origin)
            file = min(named, key=lambda one: one.signature != entry.sha256)  # a copy, if it is one
            if gave:
                self._keep(file, entry.sha256)
            span = file.span or (None, None)
            uses.append(Use(entry.role, entry.origin, entry.sha256, entry.fate, gave, *span))
        offered = self.offered(day)
        return (
            prepared,
            uses,
            {role: Met(offered[role], prepared.digests[role]) for role in offered},
        )

    def _keep(self, file: InputFile, checksum: str) -> None:
        if file.signature == checksum:  # it is the archive's own
            return
        if not file.path.exists() or signature(file.path.stat()) != file.signature:
            raise NotYetError(f"{file.path} changed while it was being read.")
        self._archive.add(file.path, checksum)

    def _read(self, function: str, day: date, *more: object) -> tuple[Any, DayFiles]:
        """Call the reader until it has set aside every file that stops it."""
        files, read_seconds = self._files(day), self._settings.service.read_seconds
        seconds: float | None = patience((f for fs in files.values() for f in fs), read_seconds)
        while True:
            # Going on without part of the inventory would give a wrong answer.
            if bad := [one for one in files["inventory"] if one.problem]:
                raise FluxwatchError(f"{bad[0].path}: {bad[0].problem}")
            sound = [one for role in files.values() for one in role if not one.problem]
            try:
                result = self._reader.call(
                    function, self._settings, day, files, *more, seconds=seconds
                )
            except InputError as error:
                dated = (one for one in sound if one.role != "inventory")
                if not (bad := [one.failed(error) for one in dated if one.path == error.path]):
                    raise
            except ChildLostError as error:
                if not (bad := self._hostile(sound)):
                    if seconds is None:
                        text = f"The reader of {day} died ({error}). Check the machine's memory."
                        raise OperatingError(error.fault, text) from error
                    seconds = None  # no file is to blame, so the day may simply be large
            else:
                why = {e.origin: e.detail for e in result.record.inputs if e.fate == "unreadable"}
                for one in sound:
                    if one.origin in why and one.role == "satellite":
                        self.catalogue.quarantine(replace(one, problem=why[one.origin]))
                return result, files
            for one in bad:
                self.catalogue.quarantine(one)
                files[one.role] = [one if f.path == one.path else f for f in files[one.role]]
            # An older copy in the archive may now stand in for what was set aside.
            problems = {f.path: f for fs in files.values() for f in fs if f.problem}
            files = {r: [problems.get(f.path, f) for f in fs] for r, fs in self._files(day).items()}

    def _hostile(self, files: list[InputFile]) -> list[InputFile]:
        """Read each file by itself, and return those that the reader does not survive."""
        found, read_seconds = [], self._settings.service.read_seconds
        for file in files:
            try:
                self._reader.call_on("read_through", file, read_seconds=read_seconds)
            except HostileFileError as error:
                found.append(file.failed(error))
        return found

    def _files(self, day: date) -> DayFiles:
        """Choose a day's files. A day that has run keeps those that have since been removed."""
        removed, chosen = self.removed(day, day), {}
        for role, present in self.catalogue.files.items():
            copies = [
                InputFile(role, path, use.origin, use.sha256, (use.first, use.last))
                for use in removed
                if use.role == role and use.first is not None and use.last is not None
                if (path := self.copy_of(use))
            ]
            files = self._serving(role, copies + present, day)
            chosen[role] = sorted(files, key=lambda one: (Path(one.origin), one.span or (0, 0)))
        return chosen

    def _serving(self, role: Role, files: list[InputFile], day: date) -> list[InputFile]:
        hours = Window.of_day(day, self._settings.filter.origin_hour)
        return serving(role, files, hours, self._settings)


def _is_replaced(use: Use, now: tuple[float, float] | None) -> bool:
    """Say whether the file now at a path takes the place of the one that a day used.

    It does not if it has only moved on in time, as a table of the last few days does.
    """
    if now is None or use.first is None or use.last is None:
        return now is not None
    return not (now[0] > use.first and now[1] > use.last)
