"""What ``inspect`` says of a file that may hold several gases."""

from collections.abc import Mapping
from dataclasses import replace

from fluxwatch.adapters.summary import Summary


def of_gases(summaries: Mapping[str, Summary], *details: str) -> Summary:
    """Return the first gas's summary. Of several, it lists each one's mean and some ``details``."""
    first, *others = summaries.values()
    gases = {
        name: {"kept": one.kept, "mean": one.mean, "unit": one.unit}
        | {key: one.details[key] for key in details}
        for name, one in summaries.items()
    }
    return replace(first, details={**first.details, "gases": gases}) if others else first
