"""The first stage: what lies in the input folders, and which files are set aside."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import get_args

import structlog

from fluxwatch import __version__
from fluxwatch.adapters.cams import serves
from fluxwatch.config import Settings
from fluxwatch.config.roles import BOUNDARIES, ORBITS, Role
from fluxwatch.errors import Fault, InputError, SettingsError
from fluxwatch.jobs.files import has_settled, matching, signature
from fluxwatch.jobs.input_file import DayFiles, InputFile
from fluxwatch.jobs.prepare import span_of
from fluxwatch.jobs.prepare_orbits import role_by_name
from fluxwatch.jobs.prepare_stations import site_list_stamp
from fluxwatch.jobs.reader import HostileFileError, Reader
from fluxwatch.state.ledger import Ledger
from fluxwatch.state.ledger.files import Examined

log = structlog.get_logger()


class Catalogue:
    """The input folders at one moment. The ledger remembers each file, so it is examined once."""

    def __init__(self, settings: Settings, ledger: Ledger, reader: Reader) -> None:
        self._settings, self._ledger, self._reader = settings, ledger, reader
        # What a verdict on a file depends on, besides the file.
        context = (
            __version__,
            list(settings.species.gases),
            settings.domain.model_dump(exclude={"regions", "focus", "borders"}),
            settings.observations.stations.model_dump(
                include={"time_zone", "date_order", "decimal_mark", "reference_celsius"}
            ),
        )
        self._context = hashlib.sha256(repr(context).encode()).hexdigest()[:8]
        self._downloads = list(map(settings.downloads_of, settings.sources.in_use()))
        lists = site_list_stamp(settings).encode()
        self._lists = hashlib.sha256(lists).hexdigest()[:8] if lists else ""
        self._known: dict[tuple[str, str], Examined] = {}
        #: The roles in which some file is still being written.
        self.unsettled: set[Role] = set()
        #: The sound files that have changed since the last look, and whether their paths are new.
        self.arrivals: list[tuple[InputFile, bool]] = []
        self.files: DayFiles = {role: self._list(role, self._find(role)) for role in get_args(Role)}

    def lists(self, role: Role) -> str:
        """Return a token of the lists of sites, on which a role's files depend too."""
        return self._lists if role == "stations" else ""

    def quarantine(self, bad_files: Iterable[InputFile]) -> None:
        """Leave files that now have a ``problem`` unopened from here on, until they change."""
        for bad in bad_files:
            files, sound = self.files[bad.role], replace(bad, problem="")
            if sound in files:
                files[files.index(sound)] = bad
                known = self._known[bad.role, bad.origin]
                self._ledger.files.update([known._replace(problem=bad.problem, quarantined=True)])
                _report(bad)

    def _find(self, role: Role) -> list[Path]:
        for name, gas in self._settings.species.gases.items():
            for key, patterns in gas.flux_files.items() if role == "inventory" else ():
                matching(patterns, required_by=f"species.{name}.{key}")
        if table := self._settings.inflows.get(role):
            key = (
                "chemistry" if table is self._settings.chemistry else f"species.{BOUNDARIES[role]}"
            )
            matching(table.boundary, required_by=f"{key}.boundary")
        # Several roles may share a folder.
        paths = matching(self._settings.inputs(role))
        if role == "stations":
            lists = matching(self._settings.observations.stations.site_lists)
            return [path for path in paths if path not in lists]
        if role in ORBITS:
            return [path for path in paths if role_by_name(path) in (None, role)]
        return [path for path in paths if role not in BOUNDARIES or serves(role, path)]

    def _is_download(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._downloads))

    def _list(self, role: Role, paths: list[Path]) -> list[InputFile]:
        before, files, changed = self._ledger.files.of_role(role), [], []
        lacks_a_setting: list[SettingsError] = []
        for path in paths:
            origin = self._settings.relative(path)
            old = before.pop(origin, None)
            try:
                status = path.stat()
                file = InputFile(role, path, origin, signature(status))
                stamp = f"{file.signature}-{status.st_ctime_ns}-{self._context}{self.lists(role)}"
                is_same = old is not None and old.signature == stamp
                settle = self._settings.service.settle_seconds
                if not (is_same or self._is_download(path) or has_settled(path, status, settle)):
                    log.warning(f"{path} is still being written, and is left for later.")
                    self.unsettled.add(role)
                    continue
            except FileNotFoundError:  # it was moved away just now
                continue
            # A failure to open a file may pass, so it is tried again unless it is in quarantine.
            if old and is_same and (old.quarantined or not old.problem):
                known = old
            else:
                known = self._examine(file, Examined(role, origin, stamp), lacks_a_setting)
            span = None if known.first is None or known.last is None else (known.first, known.last)
            files.append(replace(file, span=span, problem=known.problem))
            self._known[role, origin] = known
            if known != old:
                changed.append(known)
                if known.problem:
                    _report(files[-1])
                elif old is None or not old.signature.startswith(file.signature):
                    self.arrivals.append((files[-1], old is None))
                if known.quarantined:  # at once, for the next file may be as slow to fail
                    self._ledger.files.update([known])
        # One stray table is a bad file. When none can be read for want of a setting, that is wrong.
        if lacks_a_setting and all(one.problem for one in files):
            raise lacks_a_setting[0]
        self._ledger.files.update(changed, gone=before.values())
        return files

    def _examine(self, file: InputFile, entry: Examined, errors: list[SettingsError]) -> Examined:
        if file.role == "inventory":  # it has no span: it serves any day
            return entry
        log.debug("Examining", file=file.origin)
        try:
            first, last = self._reader.call_on(
                file.path,
                span_of,
                file,
                self._settings,
                read_seconds=self._settings.service.read_seconds,
            )
        except (InputError, SettingsError) as error:
            if isinstance(error, SettingsError):
                errors.append(error)
            is_hostile = isinstance(error, HostileFileError)
            return entry._replace(problem=file.failed(error).problem, quarantined=is_hostile)
        return entry._replace(first=first, last=last)


def _report(bad: InputFile) -> None:
    log.warning(f"{bad.path} is set aside: {bad.problem}", fault=Fault.BAD_FILE)
