"""Sending products to a folder, S3, SFTP or a webhook.

Every receiver shows a product whole or not at all, and takes the same one twice without harm.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from fluxwatch.errors import Fault, FluxwatchError


class Receiver(Protocol):
    """An open connection to a target."""

    def send(self, name: str, files: Sequence[Path]) -> None:
        """Deliver a product, named such as ``2024-06-01/v1``. The last file is its manifest."""

    def put_index(self, text: str) -> None:
        """Replace the STAC collection beside the products."""


class RefusedError(FluxwatchError):
    """The target works, but will not take this one product."""

    fault = Fault.DELIVERY


def is_there(name: str, theirs: bytes | None, manifest: Path) -> bool:
    """Say whether a target has a product already, given the manifest that it holds, if any."""
    if theirs is not None and theirs != manifest.read_bytes():
        raise RefusedError(
            f"it holds another run's {name}, which is never overwritten. Give each run a folder "
            "or a prefix of its own"
        )
    return theirs is not None
