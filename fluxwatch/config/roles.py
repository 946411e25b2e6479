"""What an input file is for. Each role has its own files, deadline and metrics."""

from typing import Literal

Role = Literal[
    "weather", "inventory", "ch4_boundary", "co2_boundary", "chemistry_boundary", "tropomi_ch4",
    "oco2", "tropomi_no2", "tropomi_hcho", "tropomi_co", "mopitt", "stations",
]  # fmt: skip
#: The gas of each role that is of one kind. NOx stands for all that react.
BOUNDARIES: dict[Role, str] = {
    "ch4_boundary": "ch4",
    "co2_boundary": "co2",
    "chemistry_boundary": "nox",
}
ORBITS: dict[Role, str] = {
    "tropomi_ch4": "ch4",
    "tropomi_no2": "nox",
    "tropomi_hcho": "nmvoc",
    "tropomi_co": "co",
}
SATELLITES: dict[Role, str] = {**ORBITS, "oco2": "co2", "mopitt": "co"}


def role_of(gas: str, kind: dict[Role, str]) -> Role:
    """Return a gas's first role among ``BOUNDARIES``, ``ORBITS`` or ``SATELLITES``."""
    return next(role for role, name in kind.items() if name == gas)
