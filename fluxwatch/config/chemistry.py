"""NOx, NMVOC and CO, and the chemistry that joins them to ozone."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from fluxwatch.config.biogenic import BiogenicSettings
from fluxwatch.config.gas import AirSettings, GasSettings, Spread
from fluxwatch.config.section import Days, Files, Section, Share

#: The gases that are estimated together, and what they make.
REACTIVE, OZONE = ("nox", "nmvoc", "co"), "o3"


class ReactiveSettings(GasSettings):
    """What the three have in common. Their keys mean what methane's do."""

    unit = "ppb"

    floor: Share = 0.005
    # Dense monitors have lasting errors of their own, which push ever the same way.
    reversion_days: PositiveFloat = 30.0
    relaxation: Share | None = 0.8
    # Monitors stand in the middle of towns, where a cell's mean is too low.
    sharp_sampling: bool = True
    background_error_ppb: NonNegativeFloat
    background_drift_ppb: NonNegativeFloat
    edge_error_ppb: NonNegativeFloat
    station_error_ppb: PositiveFloat
    column_error_ppb: PositiveFloat


class NoxSettings(ReactiveSettings):
    """Nitrogen oxides, which are observed as NO2 and reported by the mass of NO2."""

    mass_as: Literal["NO2", "NO"] | None = None
    """What the masses in ``inventory``, ``points`` and ``rasters`` are of, unless a file says."""
    regional_mass_as: Literal["NO2", "NO"] | None = None
    """The same for ``regional_inventory``."""
    no2_share: Share = 0.1
    """The share that leaves engines and stacks as NO2."""
    prior_error: Spread = 0.3
    correlation_km: PositiveFloat = 80.0
    broad_error: Spread = 0.25
    half_width_km: PositiveFloat | None = 150.0
    upwind_hours: NonNegativeFloat | None = 1.0
    background_error_ppb: NonNegativeFloat = 0.015
    background_drift_ppb: NonNegativeFloat = 0.002
    edge_error_ppb: NonNegativeFloat = 0.01
    station_error_ppb: PositiveFloat = 0.5
    column_error_ppb: PositiveFloat = 0.03


class NmvocSettings(ReactiveSettings):
    """Volatile organic compounds other than methane, which are observed as HCHO."""

    fast_share: Share = 0.31
    """The share, by moles, of alkenes and xylenes in all but the plants' emissions."""
    prior_error: Spread = 0.3
    correlation_km: PositiveFloat = 150.0
    broad_error: Spread = 0.3
    reversion_days: PositiveFloat = 90.0
    relaxation: Share | None = None
    half_width_km: PositiveFloat | None = 200.0
    upwind_hours: NonNegativeFloat | None = 3.0
    background_error_ppb: NonNegativeFloat = 0.05
    background_drift_ppb: NonNegativeFloat = 0.001
    edge_error_ppb: NonNegativeFloat = 0.02
    station_error_ppb: PositiveFloat = 0.5
    column_error_ppb: PositiveFloat = 0.05


class CarbonMonoxideSettings(ReactiveSettings):
    """Carbon monoxide."""

    prior_error: Spread = 0.4
    half_width_km: PositiveFloat | None = 150.0
    upwind_hours: NonNegativeFloat | None = 4.0
    alert_tonnes_per_hour: NonNegativeFloat = 10.0
    background_error_ppb: NonNegativeFloat = 20.0
    background_drift_ppb: NonNegativeFloat = 2.0
    edge_error_ppb: NonNegativeFloat = 4.0
    station_error_ppb: PositiveFloat = 5.0
    column_error_ppb: PositiveFloat = 3.0


class OzoneSettings(AirSettings):
    """Ozone, which nothing emits. Its observations judge the estimate."""

    unit = "ppb"

    sharp_sampling: bool = True
    background_error_ppb: NonNegativeFloat = 0.0
    background_drift_ppb: NonNegativeFloat = 0.0
    edge_error_ppb: NonNegativeFloat = 5.0
    station_error_ppb: PositiveFloat = 5.0
    column_error_ppb: PositiveFloat = 5.0


class ChemistrySettings(Section):
    """What the three share."""

    boundary: Files = ()
    """WACCM or CAMS files, for the air that flows in. What they lack has a background profile."""
    boundary_wait_days: Days = 0
    """For how long a day waits for a boundary file that reaches its end."""
    background_o3_ppb: Annotated[float, Field(ge=0, le=150)] = 40.0
    """The ozone near the ground in that profile."""
    background_co_ppb: Annotated[float, Field(ge=20, le=1000)] = 100.0
    """Its CO."""
    aerosol: Share = 0.5
    """The share of the night's N2O5 that particles take up near the ground."""
    nox_lifetime_error: Share = 0.25
    """The members' differences in the loss of NOx, as a standard deviation of its logarithm."""
    hcho_yield_error: Share = 0.15
    """The same for the HCHO that VOC yield."""
    biogenic: BiogenicSettings = BiogenicSettings()
    ozone: OzoneSettings = OzoneSettings()
