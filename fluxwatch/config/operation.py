"""The settings of storage and of the service, none of which changes a result."""

import re
from datetime import time
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat

from fluxwatch.config.section import Days, Location, Section


def _plain_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text):
        raise ValueError("use up to 64 letters from A to Z, digits, - and _, for it goes into URLs")
    return text


#: Safe in a file's name, a header and a metric's label.
Name = Annotated[str, AfterValidator(_plain_name)]


def split_address(text: str) -> tuple[str, int]:
    """Split ``HOST:PORT``, where an IPv6 host stands in brackets."""
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise ValueError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:9847")
    return host.strip("[]"), int(port)


def _is_address(text: str) -> str:
    split_address(text)
    return text


class OutputSettings(Section):
    """Where results go."""

    name: Name = "fluxwatch"
    """What the products' STAC collection and the webhook's messages call this run."""
    products: Location = Path("products")
    """The folder of published days."""
    state: Location = Path("state")
    """The folder of the ledger, the checkpoints and the archive of inputs."""
    reports: Location = Path("reports")
    """The folder of reports on periods."""
    reserve_mb: NonNegativeFloat = 100.0
    """The free space that is always left on their disks."""


class CheckpointSettings(Section):
    """How far back days can be replayed. A day that is not final always can be."""

    keep_days: Days = 21
    """Days younger than this are kept."""
    keep_count: Annotated[int, Field(ge=2, le=36_500)] = 14
    """So many of the newest days are kept, whatever their age."""


class ServiceSettings(Section):
    """When work starts, and how long it may take."""

    listen: Annotated[str, AfterValidator(_is_address)] = "127.0.0.1:9847"
    """Where the metrics and the health checks are served."""
    wake_minutes: Annotated[float, Field(ge=0.01, le=1440)] = 5.0
    """The time between looks for new inputs."""
    wake_at: time = time(0)
    """A time of day in UTC that one of those looks falls on."""
    retry_seconds: PositiveFloat = 10.0
    """The pause after a failure. It doubles each time, and the next wake cuts it short."""
    stage_minutes: PositiveFloat = 60.0
    """For how long a stage may show no progress before it is killed."""
    read_seconds: PositiveFloat = 30.0
    """The time for reading a file, beyond a second for each 5 MB, after which it counts as hung."""
    settle_seconds: NonNegativeFloat = 60.0
    """For how long a file that a writer may still hold must have stood unchanged."""
