"""What is known of each gas before any observation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from fluxwatch.config.section import Days, Files, Location, Section, Share, TimeZone

Weights = tuple[NonNegativeFloat, ...]
Spread = Annotated[float, Field(ge=0, le=2)]
#: In mol mol-1, the units that settings' keys end in.
UNITS = {"ppb": 1e-9, "ppm": 1e-6}


def _weights(size: int) -> AfterValidator:
    def check(weights: tuple[float, ...]) -> tuple[float, ...]:
        if len(weights) != size or not any(weights):
            raise ValueError(f"give {size} weights, not all of them zero; there are {len(weights)}")
        return weights

    return AfterValidator(check)


class SectorSettings(Section):
    """How one sector of the inventory is treated."""

    group: str | None = None
    """Sectors of one group share their corrections; by default it follows from the name."""
    component: Literal["anthropogenic", "biosphere", "fire", "ocean"] | None = None
    """The tagged component that it adds to; by default it follows from the name."""
    height_m: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """The lowest and highest release height above the ground; by default from the name."""
    ipcc: str | None = None
    """The category under which reports list it; by default it follows from the name."""
    months: Annotated[Weights, _weights(12)] | str | None = None
    """Each month's share of a yearly inventory, or an activity in ``profiles.edgar_months``."""
    weekdays: Annotated[Weights, _weights(7)] | None = None
    """Weights from Monday on, in local time."""
    hours: Annotated[Weights, _weights(24)] | None = None
    """Weights from local midnight on."""
    activity: str | None = None
    """Its code in ``profiles.edgar_weeks``; by default it follows from the name."""


class ProfileSettings(Section):
    """What the sectors' profiles in time share."""

    time_zone: TimeZone | None = None
    """The zone of their hours. By default each cell keeps the whole hour nearest to its sun."""
    edgar_weeks: Location | None = None
    """The folder of EDGAR's hourly and weekly tables."""
    edgar_months: Location | None = None
    """EDGAR's table of monthly shares."""
    times: Files = ()
    """The two files of TIMES factors, for the sectors that have no hours of their own."""
    country: str = ""
    """The three-letter code whose rows serve the whole domain."""
    region: int | None = None
    """EDGAR's number of the world region, for months that the country lacks."""

    @model_validator(mode="after")
    def _has_a_country(self) -> Self:
        if (self.edgar_weeks or self.edgar_months) and not self.country:
            raise ValueError('EDGAR\'s tables need a country, such as "CHN"')
        return self

    @property
    def tables(self) -> list[Path]:
        """The files that are read."""
        names = "hourly_profiles", "weekly_profiles", "weekdays", "weekenddays"
        weeks = [self.edgar_weeks / f"{name}.csv" for name in names] if self.edgar_weeks else []
        return weeks + ([self.edgar_months] if self.edgar_months else [])


class RasterSettings(Section):
    """A GeoTIFF that is added to the inventory, as the sector of its table's name."""

    file: Location
    unit: str
    """A mass per time, per pixel or per area, such as "t km-2 yr-1"."""


class Amounts(NamedTuple):
    """A gas's settings of those names, in mol mol-1."""

    background: float
    background_error: float
    background_drift: float
    edge_error: float
    station_error: float
    column_error: float


class GasSettings(Section):
    """What all gases have."""

    unit: ClassVar[str]

    inventory: Files = ()
    """Gridded CF netCDF inventories."""
    points: Files = ()
    """Tables of point sources, which are added to them."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read 1,250 in them, where their other numbers do not show it."""
    rasters: dict[str, RasterSettings] = Field(default_factory=dict)
    fires: Files = ()
    """FINN's tables or GFED4's files."""
    sectors: dict[str, SectorSettings] = Field(default_factory=dict)
    profiles: ProfileSettings = ProfileSettings()
    boundary: Files = ()
    """GEOS-Chem or CAMS files, for the air that flows in."""
    boundary_wait_days: Days = 0
    """For how long a day waits for a boundary file that reaches its end."""
    lifetime_years: PositiveFloat | None = None
    """The lifetime against oxidation."""
    distribution: Literal["lognormal", "normal"] = "lognormal"
    """That of the factors on the inventory. Normal ones can make a source negative."""
    prior_error: Spread = 0.5
    """The inventory's error in a cell, as a standard deviation of its factor's logarithm."""
    correlation_km: PositiveFloat = 100.0
    """The correlation length of that error."""
    broad_error: Spread = 0.35
    """The further error that all sectors share over a whole country, in the same terms."""
    broad_km: PositiveFloat = 1000.0
    """The correlation length of the broad error."""
    reversion_days: PositiveFloat = 90.0
    """The time in which a correction fades to 1/e if nothing observes it."""
    floor: Share = 0.1
    """The size of sources that the inventory may lack, as a share of its mean flux."""
    air_error: Share = 0.0
    """Noise on the first air and on the inflow that is never estimated, as a share of them."""
    air_error_km: tuple[PositiveFloat, PositiveFloat] = (200.0, 1.0)
    """Its correlation lengths, across and upward."""
    sharp_sampling: bool = False
    """Undo the smoothing of cells when sampling at a point. Otherwise it is bilinear."""
    alert_tonnes_per_hour: NonNegativeFloat = 1.0
    """The smallest change of a region, or of a patch of cells, that raises an alert."""

    @model_validator(mode="after")
    def _is_uncertain(self) -> Self:
        if not (self.prior_error or self.broad_error):
            raise ValueError("with prior_error and broad_error both zero, nothing is estimated")
        return self

    @property
    def amounts(self) -> Amounts:
        """The settings that are mole fractions."""
        values = (getattr(self, f"{name}_{self.unit}") for name in Amounts._fields)
        return Amounts(*(UNITS[self.unit] * value for value in values))

    @property
    def flux_files(self) -> dict[str, Sequence[Path]]:
        """Where everything that makes up its sources and sinks is looked for, by key."""
        return {
            "inventory": self.inventory,
            "points": self.points,
            "rasters": [one.file for one in self.rasters.values()],
            "fires": self.fires,
            "profiles": [*self.profiles.tables, *self.profiles.times],
        }

    def sector(self, name: str) -> SectorSettings:
        """Return a sector's settings, or the defaults."""
        return self.sectors.get(name, SectorSettings())


class MethaneSettings(GasSettings):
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


class CarbonDioxideSettings(GasSettings):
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


GAS_UNITS = {"ch4": MethaneSettings.unit, "co2": CarbonDioxideSettings.unit}


class SpeciesSettings(Section):
    """A gas is estimated if it has a table. With none at all, methane is."""

    ch4: MethaneSettings | None = None
    co2: CarbonDioxideSettings | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_a_gas(cls, table: Any) -> Any:
        return {"ch4": {}} if isinstance(table, Mapping) and not table else table

    @property
    def gases(self) -> dict[str, GasSettings]:
        """The gases that are estimated, by name."""
        return {name: gas for name, gas in self if gas is not None}
