"""The service's health at one moment, from the ledger: what ``status`` and ``/metrics`` show."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY, end_of, last_ended, waits
from fluxwatch.products.record import pooled
from fluxwatch.state.ledger import Ledger
from fluxwatch.state.ledger.files import Examined
from fluxwatch.state.ledger.history import Ending, Incident

POOLED_DAYS = 7  # one day's scores swing with its weather


@dataclass(frozen=True)
class Source:
    """How fresh one source is; times are seconds since 1970."""

    newest: float | None
    due: float | None  # when it is late without a further day; None once the run has all it needs


@dataclass(frozen=True)
class Report:
    """Each part takes an indexed query or a few rows, however long the ledger has grown."""

    last_complete: date | None
    replayable_from: date | None
    backlog: int  # days that have ended and not run
    overdue: int  # those of them whose deadlines have all passed
    sources: dict[str, Source]
    bad_files: list[Examined]
    outbox: dict[str, int]
    endings: dict[str, Ending]
    durations: dict[str, float]
    incidents: list[Incident]
    summaries: dict[date, dict[str, Any]]  # newest first
    headline: dict[str, Any]

    @classmethod
    def of(cls, ledger: Ledger, settings: Settings, now: datetime) -> Report:
        """Read the ledger."""
        last, allowed = ledger.days.last_complete(), waits(settings)
        done = last or settings.start - DAY
        return cls(
            last_complete=last,
            replayable_from=ledger.days.horizon(),
            backlog=max((last_ended(settings, now) - done).days, 0),
            overdue=max((last_ended(settings, now - max(allowed.values())) - done).days, 0),
            sources={role: _source(ledger, settings, role, done) for role in allowed},
            bad_files=ledger.files.with_problems(),
            outbox={name: ledger.outbox.length(name) for name in settings.delivery},
            endings=ledger.history.endings(),
            durations=ledger.history.durations(),
            incidents=ledger.history.incidents(),
            summaries=ledger.days.summaries(POOLED_DAYS),
            headline=ledger.products.headline(),
        )

    def pooled_scores(self) -> dict[str, dict[str, dict[str, float]]]:
        """Return the newest days' scores taken together, by gas and kind of observation."""
        fits = [summary["fit"] for summary in self.summaries.values()]
        gases = sorted({gas for fit in fits for gas in fit})
        return {gas: pooled(fit.get(gas, {}) for fit in fits) for gas in gases}


def _source(ledger: Ledger, settings: Settings, role: str, done: date) -> Source:
    # The input folders may have been cleared since the last day ran.
    used = (use.last for use in ledger.days.uses(done, done) if use.role == role and use.archived)
    newest = max(filter(None, [ledger.files.newest(role), *used]), default=None)
    since = max(newest or 0, end_of(settings, settings.start - DAY).timestamp())
    if settings.end and done >= settings.end:
        return Source(newest, None)
    return Source(newest, since + (DAY + waits(settings)[role]).total_seconds())
