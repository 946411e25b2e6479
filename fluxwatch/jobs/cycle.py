"""The daily cycle: run the days that are due, from wherever the last run stopped."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

import structlog

from fluxwatch.config import Settings
from fluxwatch.errors import FluxwatchError, SettingsError
from fluxwatch.inversion.ensemble import State
from fluxwatch.jobs.acquire import catalogue
from fluxwatch.jobs.assimilate import STATE, assimilate, save
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare import prepare
from fluxwatch.jobs.publish import publish_due
from fluxwatch.state.checkpoints import Checkpoint, Checkpoints
from fluxwatch.state.ledger import Ledger, Product, open_ledger
from fluxwatch.state.lock import only_writer
from fluxwatch.state.snapshot import read_state

log = structlog.get_logger()

#: Is told how many of the due days are done, and how many there are.
Progress = Callable[[int, int], None]

# The settings that give a saved state its meaning. All others may change between days.
_BINDING = (
    "start",
    "domain.bbox",
    "domain.cell_degrees",
    "domain.lambert",
    "domain.layers",
    "domain.top_hpa",
    "filter.members",
    "filter.origin_hour",
    "filter.lag_days",
    "species.ch4.background_ppb",
)


@dataclass
class Outcome:
    """What a run did."""

    last_complete: date | None
    days_run: list[date] = field(default_factory=list)
    published: list[Product] = field(default_factory=list)


def run_cycle(
    settings: Settings, until: date, progress: Progress = lambda done, due: None
) -> Outcome:
    """Run and publish every day that is not yet done, up to ``until`` or the settings' end."""
    domain, folder = Domain(settings), settings.output.state
    described = {"all": settings.as_json(), "groups": sorted(set(domain.group_of_sector.values()))}
    with only_writer(folder), open_ledger(folder) as ledger:
        checkpoints, done = Checkpoints(folder), ledger.checkpoints()
        outcome = Outcome(max(done, default=None))
        first = outcome.last_complete + timedelta(1) if outcome.last_complete else settings.start
        due = [
            first + timedelta(n)
            for n in range((min(until, settings.end or until) - first).days + 1)
        ]
        state: State | None = None
        if outcome.last_complete:
            newest = checkpoints.open(outcome.last_complete, done[outcome.last_complete])
            _require_fit(newest, described)
            state = read_state(newest.file(STATE)) if due else None

        failure = _publish(domain, ledger, checkpoints, outcome)
        files = catalogue(settings, ledger) if due else {}
        told: set[str] = set()
        for day in due:
            progress(len(outcome.days_run), len(due))
            inputs = prepare(domain, day, files)
            state, fit = assimilate(domain, inputs, state)
            with checkpoints.writing(day, described) as staging:
                record = save(staging, domain, inputs, state, fit)
            uses = ((one.role, one.name, one.sha256, one.fate) for one in record.inputs)
            ledger.complete(day, checkpoints.checksum(day), uses)
            outcome.last_complete = day
            outcome.days_run.append(day)
            for note in record.notes:
                if note.text not in told:
                    log.warning(note.text, day=str(day))
                    told.add(note.text)
            failure = _publish(domain, ledger, checkpoints, outcome)
        progress(len(due), len(due))
    if failure:
        raise failure
    return outcome


def _publish(
    domain: Domain, ledger: Ledger, checkpoints: Checkpoints, outcome: Outcome
) -> FluxwatchError | None:
    """Publish and tidy up. A failure is returned, for it must not hold back the next day."""
    try:
        outcome.published += publish_due(domain, ledger, checkpoints)
    except (FluxwatchError, OSError, RuntimeError) as error:
        return FluxwatchError(
            f"The days ran, but publishing failed: {error}. Mend that and run again."
        )
    # Each day that is not final still needs its own, and the newest two carry the run on.
    unfinished = [
        day for day, product in ledger.newest_products().items() if product.status != "final"
    ]
    checkpoints.keep_only([*unfinished, *list(ledger.checkpoints())[-2:]])
    return None


def _require_fit(checkpoint: Checkpoint, described: dict[str, Any]) -> None:
    """Refuse to carry a saved ensemble on under settings that would change its meaning."""

    def binding(description: dict[str, Any]) -> dict[str, object]:
        values: dict[str, object] = {"species.ch4.sectors (the groups)": description["groups"]}
        for key in _BINDING:
            value = description["all"]
            for part in key.split("."):
                value = value[part]
            values[key] = value
        return values

    saved = binding(checkpoint.seal["settings"])
    for key, value in binding(described).items():
        if value != saved[key]:
            raise SettingsError(
                f"{key} is now {value}, but the checkpoint {checkpoint.folder} was made with "
                f"{saved[key]}. Set it back, or start a new run with other folders under [output]."
            )
