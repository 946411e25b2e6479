"""What an input file is for. Each role has its own files, deadline and metrics."""

from typing import Literal

Role = Literal[
    "weather", "inventory", "ch4_boundary", "co2_boundary", "tropomi_ch4", "oco2", "stations"
]
#: The gas of each role that is of one kind.
BOUNDARIES: dict[Role, str] = {"ch4_boundary": "ch4", "co2_boundary": "co2"}
SATELLITES: dict[Role, str] = {"tropomi_ch4": "ch4", "oco2": "co2"}


def role_of(gas: str, kind: dict[Role, str]) -> Role:
    """Return a gas's role among ``BOUNDARIES`` or ``SATELLITES``."""
    return next(role for role, name in kind.items() if name == gas)
