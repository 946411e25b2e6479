"""The service's log: JSON lines for a journal or a file, and plain ones on a terminal."""

import sys

import structlog
from structlog.typing import EventDict, Processor


def _with_place(_: object, level: str, fields: EventDict) -> EventDict:
    return {"stage": "serve", "day": None, **fields}


def log_for_service() -> None:
    """Send every line to standard error, with its time, level, stage and day."""
    render: Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[
            _with_place,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            render,
        ],
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
