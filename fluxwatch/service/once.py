"""One supervised pass, for ``run`` and ``reprocess``."""

import signal
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from fluxwatch.config import Settings
from fluxwatch.errors import FluxwatchError, SettingsError
from fluxwatch.jobs.order import Order
from fluxwatch.processes import caught
from fluxwatch.products.published import LATEST, facts_if_readable
from fluxwatch.service.clock import Clock
from fluxwatch.service.supervisor import Supervisor
from fluxwatch.state.ledger import open_ledger
from fluxwatch.state.lock import note_of_holder

_SERVICE_PASS = 3600.0  # s, for which a pass of the service is waited for


def run_once(
    settings: Settings, order: Callable[..., Order], progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """Run the cycle and the deliveries to their end, and say what came of it."""
    counts = Counter[str]()
    if (served := note_of_holder(settings.output.state, "service")) is not None:
        if served not in ("", settings.fingerprint()):
            raise SettingsError(
                "The service is running with other settings, and would undo this. Restart it first."
            )
        # It delivers, and may alone have the secrets.
        settings = settings.model_copy(update={"delivery": {}})
        order = partial(order, lock_seconds=_SERVICE_PASS)

    def hear(fields: dict[str, Any]) -> None:
        counts.update(fields.keys() & {"complete", "published", "delivered"})
        if "due" in fields:
            progress(fields["done"], fields["due"])

    with (
        caught(signal.SIGTERM, signal.SIGINT) as stopping,
        Supervisor(settings, Clock(), order, retries=False, listener=hear) as supervisor,
    ):

        def finish() -> None:
            while not stopping and not supervisor.is_idle:
                supervisor.step(0.1)

        supervisor.wake()
        finish()
        # A target that failed along the way has one more try.
        for delivery in supervisor.deliveries:
            if delivery.error:
                delivery.want(at_once=True)
        finish()

    errors = [task.error for task in supervisor.tasks if task.error]
    errors += [FluxwatchError("Stopped. Run it again to go on.")] if stopping else []
    facts: dict[str, Any] = {"last_complete": None, "days_run": counts["complete"]}
    try:
        with open_ledger(settings.output.state, create=False, wait=1) as ledger:
            facts["last_complete"] = ledger.days.last_complete()
    except FluxwatchError as error:
        errors.append(error)
    if errors:
        errors[0].facts = facts
        for text in {str(error) for error in errors[1:]} - {str(errors[0])}:
            errors[0].add_note(text)
        raise errors[0]
    latest = settings.output.products / LATEST
    newest = facts_if_readable(latest)
    return facts | {
        "versions_published": counts["published"],
        "deliveries": counts["delivered"],
        "waiting": supervisor.cycle.message or None,
        "latest": latest if newest else None,
        "totals": newest.get("totals", {}),
        "notes": newest.get("notes", []),
        "alerts": newest.get("alerts", []),
    }
