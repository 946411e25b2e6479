"""The daily cycle: run the days that are due, from wherever the last run stopped."""

import time
from contextlib import closing
from datetime import date
from pathlib import Path

import structlog

from fluxwatch import __version__
from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY, days_from, end_of, last_ended, look_back, waits
from fluxwatch.config.size import require_room
from fluxwatch.errors import MissingWeatherError, NotYetError, OperatingError
from fluxwatch.inversion.ensemble import Ensemble
from fluxwatch.jobs.assimilate import FACTORS, DayRun, record_in
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.fetch import Fetcher
from fluxwatch.jobs.order import Order, enter
from fluxwatch.jobs.publish import Publisher
from fluxwatch.jobs.reader import Reader
from fluxwatch.jobs.replay import Replay
from fluxwatch.jobs.retention import tidy
from fluxwatch.jobs.supply import Supply
from fluxwatch.processes import GRACE_SECONDS, stop_deferred
from fluxwatch.products.record import DayRecord
from fluxwatch.state.archive import Archive
from fluxwatch.state.checkpoints import STATE, Checkpoints, DamagedCheckpointError
from fluxwatch.state.continuity import describe, require_inputs_fit, require_settings_fit
from fluxwatch.state.disk import Disk
from fluxwatch.state.ledger import Ledger, open_ledger
from fluxwatch.state.lock import only_one
from fluxwatch.state.snapshot import read_state

log = structlog.get_logger()


def run_cycle(settings: Settings, order: Order, reader: Reader | None = None) -> str:
    """Run and publish what is due; return what the next day is waiting for, if anything.

    A ``reader`` that is passed in outlives the run, which saves a later one its start.
    """
    enter("acquire")
    require_room(settings)
    folder = settings.output.state
    with (
        only_one(folder, "writer", order.lock_seconds),
        open_ledger(folder) as ledger,
        closing(Reader()) as own,
    ):
        ledger.require_sound()
        return _Cycle(settings, order, ledger, reader or own).run()


class _Cycle:
    def __init__(self, settings: Settings, order: Order, ledger: Ledger, reader: Reader) -> None:
        self._settings, self._order, self._ledger = settings, order, ledger
        self._domain = Domain(settings)
        self._disk = Disk(settings.output.state, settings.output.reserve_mb)
        self._checkpoints, self._archive = Checkpoints(self._disk), Archive(self._disk)
        reach = ledger.days.reach()
        self._checkpoints.require_none_after(reach + DAY if reach else settings.start)
        self._fetcher = Fetcher(self._domain, reader, order)
        self._fetcher.fetch(settings.start, "inventory")
        first = max(order.redo_from or ledger.days.horizon() or date.min, settings.start)
        self._fetcher.look_back(days_from(first, reach or date.min))
        self._supply = Supply(settings, ledger, self._archive, reader)
        self._publisher = Publisher(self._domain, ledger, self._checkpoints)
        self._told: set[str] = set()

    def run(self) -> str:
        replay, order = (
            Replay(self._settings, self._ledger, self._checkpoints, self._supply),
            self._order,
        )
        redo_from = order.redo_from
        while True:
            try:
                # Before anything is rewound. From the first day on, no checkpoint need fit.
                if redo_from != self._settings.start and (
                    last := self._checkpoints.newest(self._ledger)
                ):
                    require_settings_fit(last, self._settings)
                if redo_from:
                    replay.by_hand(redo_from, forget_removed=order.forget_removed)
                    redo_from = None
                replay.for_new_files()
                return self._advance()
            except DamagedCheckpointError as damage:
                replay.to_repair(damage)

    def _advance(self) -> str:
        settings, order, days = self._settings, self._order, self._ledger.days
        last, reach = days.last_complete(), days.reach() or date.min
        until = (
            min(order.until, settings.end or date.max)
            if order.until
            else last_ended(settings, order.now)
        )
        # A replay always runs to its end, and `reprocess` no further.
        due = days_from(
            last + DAY if last else settings.start, reach if order.redo_from else max(until, reach)
        )
        failures, state, waiting = self._publish(), None, ""
        for number, day in enumerate(due):
            log.debug("Progress", done=number, due=len(due))
            missing = self._fetch(day, is_new=day > reach)
            try:
                if day > reach and not order.until:
                    self._require_observations(day)
                state = self._run_day(day, state, missing)
            except (NotYetError, MissingWeatherError) as error:
                if isinstance(error, MissingWeatherError) and self._is_weather_overdue(day):
                    raise
                waiting = f"{day} is waiting. {error}"
                break
            failures = self._publish()
            log.debug("Progress", done=number + 1, due=len(due))
        if failures:
            lines = dict.fromkeys(map(str, failures))
            text = "\n".join(["The days ran, but publishing failed.", *lines])
            raise OperatingError(failures[0].fault, text)
        return waiting

    def _fetch(self, day: date, *, is_new: bool) -> list[str]:
        """Download a day's inputs, and say what was not to be had. A replay goes on regardless."""
        if not self._fetcher.stores:
            return []
        enter("acquire", day)
        changes = self._fetcher.changes
        try:
            return self._fetcher.fetch(day)
        except OperatingError as error:
            if is_new:
                raise
            return [str(error)]
        finally:
            if self._fetcher.changes > changes:
                self._supply.look_again()

    def _is_weather_overdue(self, day: date) -> bool:
        deadline = end_of(self._settings, day) + waits(self._settings)["weather"]
        is_wanted_now = self._order.until is not None or self._order.now >= deadline
        return is_wanted_now and "weather" not in self._supply.catalogue.unsettled

    def _require_observations(self, day: date) -> None:
        """Hold a day until each source has gone past its end, or has had its time to."""
        end, allowed = end_of(self._settings, day), waits(self._settings)
        for role, files in self._supply.catalogue.files.items():
            if role == "weather" or role not in allowed or self._order.now >= end + allowed[role]:
                continue
            if (one := self._settings.observations.satellites.get(role)) and not one.hold_day:
                continue
            if not any(f.span and not f.problem and f.span[1] >= end.timestamp() for f in files):
                raise NotYetError(
                    f"No {role} file reaches its end yet. It runs without one at "
                    f"{end + allowed[role]:%Y-%m-%d %H:%M} UTC, or with `run --until`."
                )

    def _run_day(self, day: date, state: Ensemble | None, missing: list[str]) -> Ensemble:
        """Take ``state``, or else the newest checkpoint's, through a day, and record the day."""
        enter("prepare", day)
        last = self._checkpoints.newest(self._ledger)
        if last and state is None:
            last.verify(with_state=False)
            state = read_state(last.file(STATE))
        inputs, uses, offers = self._supply.prepare(day, missing)
        groups = {
            gas: dict(zip(one.sources.sectors[:-1], one.sources.group_of_sector, strict=False))
            for gas, one in inputs.drivers.items()
        }
        setup = describe(self._settings, groups, inputs.blended, last)
        if last:
            inputs.record.notes += require_settings_fit(last, self._settings)
            inputs.record.notes += require_inputs_fit(last, setup)

        baseline, recent = self._baseline(day), record_in(last).recent if last else []

        enter("assimilate", day)
        run = DayRun(self._domain, inputs, state)
        made_from = {
            **setup,
            "day": str(day),
            "after": last and last.seal["sha256"][STATE],
            "inputs": [use.sha256 for use in uses],
            "code_version": __version__,
        }
        if folder := self._checkpoints.unfinished(made_from):
            log.info("Going on from the window where the day was stopped.")
            run.resume(folder)
        seconds = _timed_window(run)
        # From here a stop would lose finished windows, so it waits for them to be saved.
        with stop_deferred() as stopping:
            while not run.is_finished:
                # Windows too slow to finish within a stop's grace are saved as they come.
                if stopping or seconds > GRACE_SECONDS / 2:
                    with self._checkpoints.writing(None, made_from, run.size) as folder:
                        run.suspend(folder)
                    if stopping:
                        raise SystemExit
                seconds = _timed_window(run)
            enter("checkpoint", day)
            with self._checkpoints.writing(day, setup, run.size) as folder:
                record = run.save(folder, baseline, recent)
            checksum = self._checkpoints.checksum(day)
            self._ledger.days.complete(day, checksum, uses, offers, _summary(record))
            self._checkpoints.drop_unfinished()
        self._tell(record)
        return run.ensemble

    def _baseline(self, day: date) -> Path | None:
        """Return the factors of a lag ago, unless the ensemble was then still spinning up."""
        lag = look_back(self._settings)
        if (earlier := day - lag) < self._settings.start + lag:
            return None
        checksum = self._ledger.days.checkpoints(earlier)[earlier]
        try:
            return self._checkpoints.open(earlier, checksum).file(FACTORS)
        except DamagedCheckpointError as damage:
            if earlier >= (self._ledger.days.horizon() or earlier):
                raise  # it can be made again
            log.warning(f"{damage} This day has no alerts on emissions.", fault=damage.fault)
            return None

    def _tell(self, record: DayRecord) -> None:
        for note in record.notes:
            # A bad file had its line when it was set aside.
            if note.text not in self._told and note.code != "unreadable_file":
                log.warning(note.text)
                self._told.add(note.text)
        for alert in record.alerts:
            log.warning(alert.text, alert=alert.kind, confidence=round(alert.confidence, 2))
        log.info("The day is complete.", complete=True, observations=record.observations)

    def _publish(self) -> list[OperatingError]:
        """Publish and tidy up. Failures are returned, for they must not hold back the next day."""
        failures = self._publisher.publish_due(self._order.now)
        try:
            with self._disk.explained():
                tidy(
                    self._settings, self._order.now, self._ledger, self._checkpoints, self._archive
                )
        except OperatingError as error:
            failures.append(error)
        return failures


def _timed_window(run: DayRun) -> float:
    started = time.monotonic()
    run.run_next_window()
    log.debug("A window is done")
    return time.monotonic() - started


def _summary(record: DayRecord) -> dict[str, object]:
    return {
        **record.model_dump(include={"observations", "fit"}),
        "pixels": record.rejected_pixels(),
        "notes": sorted({note.code for note in record.notes}),
    }
