"""The settings that decide the results. Keys carry their unit."""

import zoneinfo
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from fluxwatch.config.section import Days, Files, Location, Section, Share

Longitude = Annotated[float, Field(ge=-180, le=360)]
Latitude = Annotated[float, Field(ge=-89, le=89)]
Weights = tuple[NonNegativeFloat, ...]
Hour = Annotated[float, Field(ge=0, le=24)]


def _known_zone(name: str) -> str:
    if name not in zoneinfo.available_timezones():
        raise ValueError(f'{name!r} is no time zone; use a name such as "UTC" or "Asia/Almaty"')
    return name


def _weights(size: int) -> AfterValidator:
    def check(weights: tuple[float, ...]) -> tuple[float, ...]:
        if len(weights) != size or not any(weights):
            raise ValueError(f"give {size} weights, not all of them zero; there are {len(weights)}")
        return weights

    return AfterValidator(check)


def require_box(west: float, south: float, east: float, north: float) -> None:
    """Refuse a box that is empty, or that seems to have its sides swapped."""
    order = "the order is west, south, east, north"
    if north <= south:
        raise ValueError(f"the box's north, {north:g}, is not above its south, {south:g}; {order}")
    if (width := (east - west) % 360) == 0:
        raise ValueError(f"the box's west, {west:g}, and east, {east:g}, are one meridian; {order}")
    if east < west and width > 180:
        raise ValueError(f"from {west:g} eastward to {east:g} is {width:g} degrees; {order}")


class LambertSettings(Section):
    """A Lambert conformal grid, on WRF's sphere."""

    centre: tuple[Longitude, Latitude]
    """Longitude and latitude of the middle of the grid."""
    cells: tuple[Annotated[int, Field(ge=3)], Annotated[int, Field(ge=3)]]
    """Cells from west to east, and from south to north."""
    cell_km: PositiveFloat
    """The size of a cell on the map."""
    parallels: tuple[Latitude, Latitude]
    """The standard parallels (WRF's TRUELAT1 and TRUELAT2)."""
    meridian: Longitude | None = None
    """The central meridian (WRF's STAND_LON); by default the centre's."""

    @model_validator(mode="after")
    def _is_a_cone(self) -> Self:
        if abs(sum(self.parallels)) < 1e-3:
            raise ValueError("parallels that mirror each other make no cone; use bbox instead")
        return self


class DomainSettings(Section):
    """Where the model runs: give either ``bbox`` or ``lambert``."""

    bbox: tuple[Longitude, Latitude, Longitude, Latitude] | None = None
    """West, south, east and north edges in degrees. East below west spans the dateline."""
    cell_degrees: PositiveFloat = 0.25
    """The size of a cell in ``bbox``."""
    lambert: LambertSettings | None = None
    layers: Annotated[int, Field(ge=4, le=100)] = 16
    """Terrain-following layers, thin near the ground."""
    top_hpa: Annotated[float, Field(ge=10, le=800)] = 100.0
    """The pressure at the model's top."""
    regions: Location | None = None
    """A GeoJSON file of named polygons, each of which gets its own totals."""
    focus: str | None = None
    """The region whose total is the headline; by default the whole grid's is."""
    borders: Location | None = None
    """A GeoJSON file of polygons, whose outlines the maps show in place of Natural Earth's."""

    @model_validator(mode="after")
    def _has_one_grid(self) -> Self:
        if (self.bbox is None) == (self.lambert is None):
            raise ValueError("give either bbox or a [domain.lambert] table")
        if self.bbox is not None:
            west, south, east, north = self.bbox
            require_box(west, south, east, north)
            if min(self.cells) < 3:
                raise ValueError("bbox spans {} by {} cells, and needs 3 by 3".format(*self.cells))
        if self.focus is not None and self.regions is None:
            raise ValueError("focus names one of the regions, so give regions too")
        return self

    @property
    def cells(self) -> tuple[int, int]:
        """The number of cells from west to east, and from south to north."""
        if self.bbox is None:
            assert self.lambert is not None
            return self.lambert.cells
        west, south, east, north = self.bbox
        width = east - west + 360 * (east < west)
        return round(width / self.cell_degrees), round((north - south) / self.cell_degrees)


class WeatherSettings(Section):
    """The weather that moves the air, and how wrong it may be."""

    files: Files = ()
    """ERA5 on pressure levels with its single levels, GFS, or WRF output."""
    wait_days: Days = 7
    """For how long after a day its weather may be missing without that being a failure."""
    max_gap_hours: PositiveFloat = 3.0
    """The longest step between weather times that is interpolated across."""
    wind_error: Share = 0.2
    """The members' wind differences, as a share of each layer's typical wind."""
    mixing_error: Share = 0.2
    """The members' differences in mixing depth, as a standard deviation of its logarithm."""
    convection_error: Annotated[float, Field(ge=0, le=2)] = 0.5
    """The same for the strength of convection."""
    error_km: PositiveFloat = 300.0
    """The correlation length of all three."""
    error_hours: PositiveInt = 24
    """The time after which they have been drawn anew."""


class SectorSettings(Section):
    """How one sector of the inventory is treated."""

    group: str | None = None
    """Sectors of one group share their corrections; by default it follows from the name."""
    height_m: tuple[NonNegativeFloat, NonNegativeFloat] = (0.0, 0.0)
    """The lowest and highest release height above the ground."""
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

    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    """The zone of their hours. By default each cell keeps the whole hour nearest to its sun."""
    edgar_weeks: Location | None = None
    """The folder of EDGAR's hourly and weekly tables."""
    edgar_months: Location | None = None
    """EDGAR's table of monthly shares."""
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


class MethaneSettings(Section):
    """What is known of methane before any observation."""

    inventory: Files = ()
    """Gridded CF netCDF inventories."""
    points: Files = ()
    """Tables of point sources, which are added to them."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read 1,250 in them, where their other numbers do not show it."""
    rasters: dict[str, RasterSettings] = Field(default_factory=dict)
    sectors: dict[str, SectorSettings] = Field(default_factory=dict)
    profiles: ProfileSettings = ProfileSettings()
    boundary: Files = ()
    """GEOS-Chem or CAMS files, for the air that flows in."""
    boundary_wait_days: Days = 0
    """For how long a day waits for a boundary file that reaches its end."""
    background_ppb: Annotated[float, Field(ge=1000, le=3500)] = 1900.0
    """The air that flows in when there is no boundary file."""
    lifetime_years: PositiveFloat = 9.1
    """The lifetime against oxidation."""
    prior_error: Annotated[float, Field(gt=0, le=2)] = 0.5
    """The inventory's error in a cell, as a standard deviation of its logarithm."""
    correlation_km: PositiveFloat = 100.0
    """The correlation length of that error."""
    broad_error: Annotated[float, Field(ge=0, le=2)] = 0.35
    """The further error that all sectors share over a whole country, in the same terms."""
    broad_km: PositiveFloat = 1000.0
    """The correlation length of the broad error."""
    reversion_days: PositiveFloat = 90.0
    """The time in which a correction fades to 1/e if nothing observes it."""
    floor: Share = 0.1
    """The size of sources that the inventory may lack, as a share of its mean flux."""
    background_error_ppb: NonNegativeFloat = 50.0
    """The error that all inflowing air shares."""
    background_drift_ppb: NonNegativeFloat = 2.0
    """How much that error changes in a day."""
    edge_error_ppb: NonNegativeFloat = 2.0
    """The further error of the inflow, which varies along the four edges."""

    def sector(self, name: str) -> SectorSettings:
        """Return a sector's settings, or the defaults."""
        return self.sectors.get(name, SectorSettings())


class SpeciesSettings(Section):
    """The gases to estimate."""

    ch4: MethaneSettings = MethaneSettings()


class TropomiSettings(Section):
    """TROPOMI methane columns, operational or blended."""

    files: Files = ()
    """Orbit files, under their original names."""
    wait_days: Days = 7
    """For how long a day's orbits are expected; the offline product is two to six days late."""
    hold_day: bool = True
    """Let a day wait for them. Otherwise it is published at once, and revised when they come."""
    min_qa: Share = 0.5
    """Pixels need a quality value above this."""
    min_albedo: Share = 0.05
    """The darkest short-wave infrared albedo that is kept over land."""
    max_blended_albedo: PositiveFloat = 0.85
    """The highest 2.4 x near infrared - 1.13 x short-wave infrared albedo; snow lies above."""
    max_aerosol: PositiveFloat = 0.13
    """The highest short-wave infrared aerosol optical thickness, where the product has it."""
    max_altitude_m: float = 2000.0
    """The highest ground."""
    max_ppb: PositiveFloat = 3000.0
    """The highest column."""
    min_latitude: Annotated[float, Field(ge=-90, le=90)] = -60.0
    """The southernmost latitude."""
    keep_water: bool = False
    """Keep pixels over open water (sun glint)."""
    keep_coast: bool = False
    """Keep coastal pixels, and those with some water and a poor fit."""
    keep_snow: bool = False
    """Keep pixels that the static map classes as snow or ice."""
    destripe: bool = True
    """Remove along-track stripes from the operational product."""
    pixel_error_ppb: PositiveFloat = 15.0
    """The least error of one pixel; twice its stated precision is used where that is more."""
    error_correlation: Share = 0.55
    """The correlation between the errors of an orbit's pixels in one cell."""
    model_error_ppb: NonNegativeFloat = 4.5
    """The floor of a super-observation's error, which no number of pixels averages away."""
    constant_bias_ppb: NonNegativeFloat = 10.0
    """The uncertainty of the constant bias. It is estimated only beside stations."""
    albedo_bias_ppb: NonNegativeFloat = 30.0
    """The uncertainty of the bias per unit of albedo."""
    latitude_bias_ppb: NonNegativeFloat = 0.3
    """The uncertainty of the bias per degree of latitude."""


class StationSettings(Section):
    """Stations, columns seen from the ground, and aircraft."""

    files: Files = ()
    """Tables as text, spreadsheets or Parquet, and the networks' own formats."""
    wait_days: Days = 2
    """For how long a day waits for a table that reaches its end."""
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    """The zone of times that state none, such as "UTC" or "Asia/Almaty"."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read 01/03/2024, where a table's other dates do not show it."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read 1,950, where a table's other numbers do not show it."""
    default_height_m: NonNegativeFloat = 10.0
    """The inlet height of rows that give none."""
    solar_hours: tuple[Hour, Hour] = (12.0, 17.0)
    """The span of local solar time that is used: the air is well mixed in the afternoon."""
    mountain_m: PositiveFloat = 500.0
    """A station whose ground lies this far above its cell's is sampled at its own altitude."""
    mountain_solar_hours: tuple[Hour, Hour] = (0.0, 5.0)
    """The hours used there: by day, slope winds that no cell resolves bring up the valleys' air."""
    assimilate_aircraft: bool = False
    """Let aircraft correct the estimate. Otherwise they only judge it."""
    withhold: Share = 0.2
    """The share of sites that is kept out of the estimate to judge it."""
    model_error_ppb: PositiveFloat = 10.0
    """How far a right model would still be from a station in clean air."""
    column_error_ppb: PositiveFloat = 5.0
    """The same for a column seen from the ground."""
    model_error_share: NonNegativeFloat = 0.2
    """The further model error, as a share of the forecast's excess over the inflow."""
    error_correlation: Share = 0.7
    """The correlation between a site's errors within a window."""


class ObservationSettings(Section):
    """What is observed."""

    tropomi_ch4: TropomiSettings = TropomiSettings()
    stations: StationSettings = StationSettings()


class InflationSettings(Section):
    """Adaptive inflation. Its factors multiply variances."""

    kind: Literal["gaussian", "inverse-gamma"] = "gaussian"
    """The distribution of each factor's own uncertainty."""
    stage: Literal["prior", "posterior"] = "prior"
    """Whether the ensemble is inflated before the analysis, or after it."""
    initial: PositiveFloat = 1.0
    bounds: tuple[NonNegativeFloat, PositiveFloat] = (1.0, 4.0)
    damping: Share = 0.9
    """The share of a factor's departure from one that is kept from window to window."""
    spread: PositiveFloat = 0.6
    """The first standard deviation of each factor; the larger, the faster it learns."""
    least_spread: PositiveFloat = 0.6
    """Once the standard deviation has fallen to this, it stays."""
    spread_growth: Annotated[float, Field(ge=1, le=2)] = 1.05
    """The most by which one observation may multiply it, if it is inverse gamma."""

    @model_validator(mode="after")
    def _starts_within_bounds(self) -> Self:
        if not self.bounds[0] <= self.initial <= self.bounds[1] or self.spread < self.least_spread:
            raise ValueError("initial must lie within bounds, and spread be least_spread or more")
        return self


class FilterSettings(Section):
    """The ensemble Kalman filter."""

    members: Annotated[int, Field(ge=5, le=2000)] = 50
    """The size of the ensemble."""
    window_hours: Literal[1, 2, 3, 4, 6, 8, 12, 24] = 6
    """The time between analyses."""
    origin_hour: Annotated[int, Field(ge=-23, le=23)] = 0
    """When a day's first window starts, in hours after its UTC midnight."""
    lag_days: Annotated[int, Field(ge=0, le=30)] = 5
    """For how many later days a day's emissions go on being corrected."""
    half_width_km: PositiveFloat = 280.0
    """The Gaspari-Cohn half-width: an observation has no effect beyond twice this."""
    vertical_half_width_km: PositiveFloat = 3.0
    """The same in the vertical, for samples at a point."""
    upwind_hours: NonNegativeFloat = 12.0
    """For emissions, the taper is centred where the air was this long before it was observed."""
    outlier_sigmas: PositiveFloat = 4.0
    """Observations further than this from the forecast, counting both errors, are not used."""
    relaxation: Share = 0.6
    """The share of the spread removed by an analysis that is given back."""
    inflation: InflationSettings | None = None


class AlertSettings(Section):
    """When a day's products call attention to a place."""

    confidence: Annotated[float, Field(ge=0.5, le=1)] = 0.9
    """The share of members that must lie beyond the 90 % range that was expected of a place."""
    min_tonnes_per_hour: NonNegativeFloat = 1.0
    """The smallest change of a region, or of a patch of cells, that is listed."""
    min_observations: PositiveInt = 3
    """How many observations near one another must be rejected as too high."""


class ReportSettings(Section):
    """How reports state their totals."""

    gwp: Literal["AR4-100", "AR5-100", "AR6-100", "AR6-20"] = "AR5-100"
    """The warming potential for CO2 equivalents. The Paris Agreement's reports use AR5-100."""
