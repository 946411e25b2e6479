"""The daily cycle: run the days that are due, from wherever the last run stopped."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta

import structlog

from fluxwatch.config import Settings
from fluxwatch.core.windows import Window
from fluxwatch.errors import FluxwatchError
from fluxwatch.inversion.ensemble import State
from fluxwatch.jobs.acquire import Catalogue, catalogue
from fluxwatch.jobs.assimilate import STATE, assimilate, save
from fluxwatch.jobs.continuity import describe, require_fit
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare import prepare
from fluxwatch.jobs.publish import publish_due
from fluxwatch.state.checkpoints import Checkpoints
from fluxwatch.state.ledger import Ledger, Product, open_ledger
from fluxwatch.state.lock import only_writer
from fluxwatch.state.snapshot import read_state

log = structlog.get_logger()

#: Is told how many of the due days are done, and how many there are.
Progress = Callable[[int, int], None]


@dataclass
class Outcome:
    """What a run did."""

    last_complete: date | None = None
    days_run: list[date] = field(default_factory=list)
    published: list[Product] = field(default_factory=list)


def run_cycle(
    settings: Settings,
    until: date,
    progress: Progress = lambda done, due: None,
    *,
    wait_from: date = date.max,
    outcome: Outcome | None = None,
) -> Outcome:
    """Run and publish every day that is not yet done, up to ``until`` or the settings' end.

    Days from ``wait_from`` on wait for their orbits. An ``outcome`` that is passed in shows how far
    the run came even if it fails.
    """
    domain, folder, outcome = Domain(settings), settings.output.state, outcome or Outcome()
    with only_writer(folder), open_ledger(folder) as ledger:
        checkpoints, done = Checkpoints(folder), ledger.checkpoints()
        last = outcome.last_complete = max(done, default=None)
        first = last + timedelta(1) if last else settings.start
        checkpoints.require_none_after(first)
        newest = checkpoints.open(last, done[last]) if last else None
        files = catalogue(settings, ledger)
        setup = describe(domain, files, newest)
        changes = require_fit(newest, setup) if newest else []
        _warn_of_late_orbits(domain, files, ledger)

        due = _due(domain, files, first, min(until, settings.end or until), wait_from)
        state: State | None = read_state(newest.file(STATE)) if newest and due else None
        failures, told = _publish(domain, ledger, checkpoints, outcome), set()
        for number, day in enumerate(due):
            progress(number, len(due))
            inputs = prepare(domain, day, files)
            inputs.record.notes += changes if day == first else []
            state, fit = assimilate(domain, inputs, state)
            with checkpoints.writing(day, setup) as staging:
                record = save(staging, domain, inputs, state, fit)
            uses = ((one.role, one.name, one.sha256, one.fate) for one in record.inputs)
            ledger.complete(day, checkpoints.checksum(day), uses)
            outcome.last_complete = day
            outcome.days_run.append(day)
            for text in (note.text for note in record.notes if note.text not in told):
                log.warning(text, day=str(day))
                told.add(text)
            failures = _publish(domain, ledger, checkpoints, outcome)
        progress(len(due), len(due))
    if failures:
        advice = "The days ran, but publishing failed. Mend the cause, and run again."
        raise FluxwatchError("\n".join([advice, *failures]))
    return outcome


def _due(domain: Domain, files: Catalogue, first: date, last: date, wait_from: date) -> list[date]:
    """List the days to run. Orbits come days late, and a day that has run cannot take them in."""
    days = [first + timedelta(number) for number in range((last - first).days + 1)]
    if domain.settings.observations.tropomi_ch4.files:
        ends = [orbit.span[1] for orbit in files["satellite"] if orbit.span]
        for day in days:
            if day >= wait_from and not any(end >= domain.day(day).end for end in ends):
                text = "Waiting for an orbit from after this day; --until runs it without."
                log.warning(text, day=str(day))
                return days[: days.index(day)]
    return days


def _warn_of_late_orbits(domain: Domain, files: Catalogue, ledger: Ledger) -> None:
    known, done = ledger.input_names("satellite"), list(ledger.checkpoints())
    if done:
        past = Window(domain.day(done[0]).start, domain.day(done[-1]).end)
        for orbit in files["satellite"]:
            if orbit.span and orbit.touches(past) and orbit.path.name not in known:
                log.warning(f"{orbit.path.name} came after its day had run, and was not used.")


def _publish(
    domain: Domain, ledger: Ledger, checkpoints: Checkpoints, outcome: Outcome
) -> list[str]:
    """Publish and tidy up. Failures are returned, for they must not hold back the next day."""
    made, failures = publish_due(domain, ledger, checkpoints)
    outcome.published += made
    days = list(ledger.checkpoints())
    final = {day for day, one in ledger.newest_products().items() if one.status == "final"}
    lag = domain.settings.filter.lag_days
    # An unfinished day needs its own and the last of its lag; the newest two are for resuming.
    needed = [day + timedelta(n) for day in days if day not in final for n in (0, lag)]
    checkpoints.keep_only(needed + days[-2:])
    return failures
