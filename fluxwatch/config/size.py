"""How much memory a domain needs, and how much the machine has."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fluxwatch.config.science import DomainSettings, FilterSettings
from fluxwatch.config.settings import Settings
from fluxwatch.errors import SettingsError

_GROUPS = 6  # of sources, with the default sectors
_FIELDS = {"nox": 6, "nmvoc": 7, "co": 2}  # the chemistry's, with a share of its radicals
# From runs of 2,000 to 37,000 cells: the libraries; and a day's weather and copies of the state.
_BASE_BYTES, _PER_STATE_BYTE = 0.8e9, 3.0


def memory_needed(
    domain: DomainSettings, ensemble: FilterSettings, gases: Collection[str]
) -> float:
    """Estimate the bytes that a day takes at its peak."""
    columns, rows = domain.cells
    fields = sum(_FIELDS.get(gas, 1) for gas in gases) * (1 + ensemble.rerun / 3)
    groups = sum(_GROUPS // 2 if gas in _FIELDS else _GROUPS for gas in gases)
    values = fields * domain.layers + 2 * groups * (ensemble.lag_days + 1)
    return _BASE_BYTES + _PER_STATE_BYTE * 4 * columns * rows * ensemble.members * values


def machine_memory() -> int:
    """Return the machine's bytes of memory, or its container's."""
    size = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # the file says "max" where there is no limit
        return min(size, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return size


def require_room(settings: Settings) -> None:
    """Refuse a domain that the machine cannot hold."""
    domain, ensemble, gases = settings.domain, settings.filter, settings.species.gases
    if (needed := memory_needed(domain, ensemble, gases)) > (present := machine_memory()):
        columns, rows = domain.cells
        raise SettingsError(
            f"{columns:,} by {rows:,} cells with {ensemble.members} members need about "
            f"{needed / 1e9:,.1f} GB of memory, and this machine has {present / 1e9:,.1f}. "
            "Use larger cells or a smaller domain."
        )
