"""What the settings of all gases share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from fluxwatch.config.section import Files, Location, Section, Share, TimeZone

Weights = tuple[NonNegativeFloat, ...]
Spread = Annotated[float, Field(ge=0, le=2)]
#: In mol mol-1, the units that settings' keys end in; e15 is 1e15 molecules cm-2 at sea level.
UNITS = {"ppb": 1e-9, "ppm": 1e-6, "e15": 1e15 / 2.15e25}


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
    replaced: bool | None = None
    """Whether ``regional_inventory`` takes its place; by default it follows from the names."""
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


class AirSettings(Section):
    """What every gas that the ensemble carries has."""

    unit: ClassVar[str]

    air_error: Share = 0.0
    """Noise on the first air and on the inflow that is never estimated, as a share of them."""
    air_error_km: tuple[PositiveFloat, PositiveFloat] = (200.0, 1.0)
    """Its correlation lengths, across and upward."""
    sharp_sampling: bool = False
    """Undo the smoothing of cells when sampling at a point. Otherwise it is bilinear."""
    half_width_km: PositiveFloat | None = None
    """For this gas's observations, in place of the filter's; so are the next two."""
    upwind_hours: NonNegativeFloat | None = None
    relaxation: Share | None = None

    @property
    def amounts(self) -> Amounts:
        """The settings that are mole fractions. A gas that reacts has no constant background."""
        values = (getattr(self, f"{name}_{self.unit}", 0.0) for name in Amounts._fields)
        return Amounts(*(UNITS[self.unit] * value for value in values))


class GasSettings(AirSettings):
    """What every gas whose emissions are estimated has."""

    inventory: Files = ()
    """Gridded inventories."""
    regional_inventory: Files = ()
    """Others, which take their place wherever they have values."""
    points: Files = ()
    """Tables of point sources, which are added to them."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read 1,250 in them, where their other numbers do not show it."""
    rasters: dict[str, RasterSettings] = Field(default_factory=dict)
    fires: Files = ()
    """FINN's tables or GFED4's files."""
    sectors: dict[str, SectorSettings] = Field(default_factory=dict)
    profiles: ProfileSettings = ProfileSettings()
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
    alert_tonnes_per_hour: NonNegativeFloat = 1.0
    """The smallest change of a region, or of a patch of cells, that raises an alert."""

    @model_validator(mode="after")
    def _is_uncertain(self) -> Self:
        if not (self.prior_error or self.broad_error):
            raise ValueError("with prior_error and broad_error both zero, nothing is estimated")
        return self

    @property
    def flux_files(self) -> dict[str, Sequence[Path]]:
        """Where everything that makes up its sources and sinks is looked for, by key."""
        return {
            "inventory": self.inventory,
            "regional_inventory": self.regional_inventory,
            "points": self.points,
            "rasters": [one.file for one in self.rasters.values()],
            "fires": self.fires,
            "profiles": [*self.profiles.tables, *self.profiles.times],
        }

    def sector(self, name: str) -> SectorSettings:
        """Return a sector's settings, or the defaults."""
        return self.sectors.get(name, SectorSettings())
