"""Downloading inputs. Each module named in the settings' ``[sources]`` has a ``connect``."""

from typing import Protocol

from fluxwatch.core.windows import Window


class Source(Protocol):
    """A service, and the folder that holds the domain's part of what it has given."""

    def fetch(self, day: Window) -> list[str]:
        """Add what a day needs and the folder lacks; return a sentence on each file not to be had.

        A service that fails as a whole raises ``ServiceError``.
        """

    def probe(self, day: Window) -> str:
        """Prove that the service answers as expected, with next to no traffic; say what it has."""
