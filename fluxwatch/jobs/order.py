"""What a supervisor asks of the cycle, and how a job tells it of progress: through its log.

Every line shows that the job is alive, and in which ``stage`` and ``day``. One with a ``fault``
counts as an incident, and one with ``published`` starts the deliveries. ``run`` counts the lines
with ``complete``, ``published`` and ``delivered``, and moves its bar to ``done`` of ``due``.
"""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, get_args

import structlog

Stage = Literal["acquire", "prepare", "assimilate", "checkpoint", "publish", "deliver"]
STAGES = get_args(Stage)

log = structlog.get_logger()


@dataclass(frozen=True)
class Order:
    """One pass of the cycle. The time comes with it, so that jobs never read a clock."""

    now: datetime
    until: date | None = None  # run up to this day, without waiting for any input
    redo_from: date | None = None
    forget_removed: bool = False  # redo without the observations that have left the input folders
    lock_seconds: float = 2.0  # for how long to wait for another writer


def enter(stage: Stage, day: date | None = None) -> None:
    """Put the stage and the day on every line that follows."""
    structlog.contextvars.bind_contextvars(stage=stage, day=day and str(day))
    log.debug("Started")
