"""What is known of each gas before any observation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from fluxwatch.config.chemistry import REACTIVE, CarbonMonoxideSettings, NmvocSettings, NoxSettings
from fluxwatch.config.gas import GasSettings, Spread
from fluxwatch.config.section import Days, Files, Location, Section, Share


class LongLivedSettings(GasSettings):
    """What the gases have that need no chemistry."""

    boundary: Files = ()
    """GEOS-Chem or CAMS files, for the air that flows in."""
    boundary_wait_days: Days = 0
    """For how long a day waits for a boundary file that reaches its end."""
    lifetime_years: PositiveFloat | None = None
    """The lifetime against oxidation."""


class MethaneSettings(LongLivedSettings):
    """Methane."""

    unit = "ppb"

    lifetime_years: PositiveFloat | None = 9.1
    background_ppb: Annotated[float, Field(ge=1000, le=3500)] = 1900.0
    """The air that flows in when there is no boundary file."""
    background_error_ppb: NonNegativeFloat = 50.0
    """The error that all inflowing air shares."""
    background_drift_ppb: NonNegativeFloat = 2.0
    """How much that error changes in a day."""
    edge_error_ppb: NonNegativeFloat = 2.0
    """The further error of the inflow, which varies along the four edges."""
    station_error_ppb: PositiveFloat = 10.0
    """How far a right model would still be from a station in clean air."""
    column_error_ppb: PositiveFloat = 5.0
    """The same for a column seen from the ground."""


class BiosphereSettings(Section):
    """The land's uptake and respiration: give either ``vegetation`` or ``fluxes``."""

    vegetation: Files = ()
    """Maps of the vegetation's fractions, EVI and LSWI, from which VPRM makes the fluxes."""
    parameters: Literal["europe", "us", "tropics"] = "europe"
    """Which of WRF's tables VPRM takes."""
    parameter_table: Location | None = None
    """The user's own table, in its place."""
    fluxes: Files = ()
    """Gridded fluxes that follow the hours of the day, such as CarbonTracker's."""
    prior_error: Spread = 0.2
    """The relative error, in a cell, of the uptake, of the respiration and of the ocean's flux."""
    correlation_km: PositiveFloat = 60.0
    """The correlation length of that error."""
    broad_error: Spread = 0.3
    """The further error of each that a whole country shares."""
    reversion_days: PositiveFloat = 90.0
    """The time in which their corrections fade to 1/e."""

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if self.vegetation and self.fluxes:
            raise ValueError("give vegetation or fluxes, since both would count the land twice")
        return self


class CarbonDioxideSettings(LongLivedSettings):
    """Carbon dioxide. Its other keys mean what methane's do."""

    unit = "ppm"

    biosphere: BiosphereSettings = BiosphereSettings()
    ocean: Files = ()
    """The flux out of the sea, such as SeaFlux's or CarbonTracker's."""
    # Fuel statistics, and the places where fuel is burnt, are far better known than leaks are.
    prior_error: Spread = 0.2
    correlation_km: PositiveFloat = 80.0
    broad_error: Spread = 0.2
    reversion_days: PositiveFloat = 365.0
    floor: Share = 0.005
    # Only their peaks tell fossil plumes from respiration, so blunt ones would raise the total.
    sharp_sampling: bool = True
    alert_tonnes_per_hour: NonNegativeFloat = 300.0
    background_ppm: Annotated[float, Field(ge=300, le=700)] = 420.0
    background_error_ppm: NonNegativeFloat = 10.0
    background_drift_ppm: NonNegativeFloat = 0.4
    edge_error_ppm: NonNegativeFloat = 0.7
    station_error_ppm: PositiveFloat = 1.5
    column_error_ppm: PositiveFloat = 0.7

    @property
    def flux_files(self) -> dict[str, Sequence[Path]]:
        """Where everything that makes up its sources and sinks is looked for, by key."""
        land = self.biosphere
        table = [land.parameter_table] if land.parameter_table else []
        return super().flux_files | {
            "biosphere": [*land.vegetation, *table, *land.fluxes],
            "ocean": self.ocean,
        }


class SpeciesSettings(Section):
    """A gas is estimated if it has a table. With none at all, methane is."""

    ch4: MethaneSettings | None = None
    co2: CarbonDioxideSettings | None = None
    nox: NoxSettings | None = None
    nmvoc: NmvocSettings | None = None
    co: CarbonMonoxideSettings | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_a_gas(cls, table: Any) -> Any:
        return {"ch4": {}} if isinstance(table, Mapping) and not table else table

    @model_validator(mode="after")
    def _has_a_whole_chemistry(self) -> Self:
        lacking = [f"[species.{name}]" for name in REACTIVE if name not in self.gases]
        if 0 < len(lacking) < len(REACTIVE):
            raise ValueError(
                f"nox, nmvoc and co set each other's lifetimes, so add {' and '.join(lacking)}"
            )
        return self

    @property
    def react(self) -> bool:
        """Whether the gases that need chemistry are among them."""
        return self.nox is not None

    @property
    def long_lived(self) -> dict[str, LongLivedSettings]:
        """Those of the gases that need none."""
        return {name: gas for name, gas in self if isinstance(gas, LongLivedSettings)}

    @property
    def gases(self) -> dict[str, GasSettings]:
        """The gases that are estimated, by name."""
        return {name: gas for name, gas in self if gas is not None}
