"""Timing by the processor's clock, which other work on the machine disturbs least."""

import time
from collections.abc import Callable

Result = dict[str, object]


def cpu_seconds(work: Callable[[], object]) -> float:
    """Return the CPU time of one call."""
    start = time.process_time()
    work()
    return time.process_time() - start
