"""``status``: the service's health and its newest days, for a person or a script."""

from datetime import UTC, date, datetime
from typing import Any

from fluxwatch.config import Settings
from fluxwatch.service.report import Report
from fluxwatch.service.supervisor import CYCLE, delivery_task
from fluxwatch.state.disk import free_bytes
from fluxwatch.state.ledger import Ledger, open_ledger
from fluxwatch.state.ledger.history import Ending
from fluxwatch.state.lock import note_of_holder


def status(settings: Settings, now: datetime, days: int) -> dict[str, Any]:
    """Gather it from the ledger, without changing anything."""
    with open_ledger(settings.output.state, create=False) as ledger:
        health, recent = Report.of(ledger, settings, now), _days(ledger, days)
    return {
        "last_complete": health.last_complete,
        "replayable_from": health.replayable_from,
        "backlog": health.backlog,
        "overdue": health.overdue,
        "service_is_running": note_of_holder(settings.output.state, "service") is not None,
        "cycle": _ending(health.endings.get(CYCLE)),
        "days": recent,
        "sources": {
            role: {
                "newest": _time(source.newest),
                "late": source.due is not None and source.due < now.timestamp(),
            }
            for role, source in health.sources.items()
        },
        "bad_files": [
            {"role": one.role, "file": one.origin, "cause": one.problem} for one in health.bad_files
        ],
        "deliveries": {
            name: {"waiting": waiting, **_ending(health.endings.get(delivery_task(name)))}
            for name, waiting in health.outbox.items()
        },
        "failures": [one._asdict() | {"time": _time(one.time)} for one in health.incidents],
        "stage_seconds": health.durations,
        "free_bytes": {
            name: free_bytes(getattr(settings.output, name)) for name in ("state", "products")
        },
        "scores": health.pooled_scores(),
        "newest": health.headline,
    }


def _days(ledger: Ledger, count: int) -> list[dict[str, Any]]:
    summaries = ledger.days.summaries(count)
    products = ledger.products.newest(min(summaries, default=date.max))
    return [
        {
            "day": day,
            "version": products[day].version if day in products else None,
            "status": products[day].status if day in products else "unpublished",
            "inputs": [
                {"role": use.role, "file": use.origin, "sha256": use.sha256, "fate": use.fate}
                for use in ledger.days.uses(day, day)
            ],
            **summary,
        }
        for day, summary in reversed(summaries.items())
    ]


def _ending(ending: Ending | None) -> dict[str, Any]:
    ending = ending or Ending("", None, 0, None, "")
    return {
        "last_success": _time(ending.succeeded),
        "fault": ending.fault,
        "message": ending.message,
    }


def _time(seconds: float | None) -> str | None:
    return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
