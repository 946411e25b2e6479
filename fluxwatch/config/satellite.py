"""What the settings of all satellites share."""

from typing import ClassVar, NamedTuple

from pydantic import NonNegativeFloat

from fluxwatch.config.gas import UNITS
from fluxwatch.config.section import Days, Files, Section, Share


class SatelliteAmounts(NamedTuple):
    """A satellite's settings of those names, in mol mol-1."""

    model_error: float
    constant_bias: float
    albedo_bias: float
    latitude_bias: float


class SatelliteSettings(Section):
    """What all satellites have."""

    unit: ClassVar[str]

    files: Files = ()
    wait_days: Days
    hold_day: bool = True
    """Let a day wait for its orbits. Otherwise it is published at once, and revised later."""
    error_correlation: Share
    model_error_share: NonNegativeFloat = 0.0
    """The model's further error, as a share of what the domain adds to the inflow."""
    value_error_share: Share = 0.0
    """A further error, as a share of the observed value itself."""

    @property
    def amounts(self) -> SatelliteAmounts:
        """The settings that are mole fractions."""
        values = (getattr(self, f"{name}_{self.unit}") for name in SatelliteAmounts._fields)
        return SatelliteAmounts(*(UNITS[self.unit] * value for value in values))
