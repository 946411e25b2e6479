"""The settings that decide the results. Keys carry their unit."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from fluxwatch.config.section import Days, Files, Location, Section, Share

Gas = Literal["ch4", "co2", "nox", "nmvoc", "co"]
Longitude = Annotated[float, Field(ge=-180, le=360)]
Latitude = Annotated[float, Field(ge=-89, le=89)]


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


class SpinUpSettings(Section):
    """First days on which 3D-Var corrects the air, and no emission is estimated."""

    days: Annotated[int, Field(ge=1, le=10)] = 5
    hours: Literal[1, 2, 3, 6] = 6
    """The time between its analyses. Each takes the last hour's observations."""
    error: Annotated[float, Field(gt=0, le=2)] = 0.3
    """The error of the forecast air, as a share of its departure from a constant background."""
    correlation_km: tuple[PositiveFloat, PositiveFloat] = (80.0, 0.7)
    """Its correlation lengths, across and upward."""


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
    across_species: bool = False
    """Let each gas's observations correct the other gases too, through their shared winds."""
    rerun: bool = False
    """Correct only the sources, and run each window again with them to have its air."""
    redraw: bool = False
    """Begin each day from the members' mean, with the inventory's whole error drawn anew."""
    inflation: InflationSettings | None = None
    spin_up: SpinUpSettings | None = None

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        hours = self.spin_up.hours if self.spin_up else 1
        if self.window_hours > hours and self.window_hours % hours:
            raise ValueError("spin_up.hours must divide window_hours")
        if self.redraw and self.lag_days:
            raise ValueError("redraw leaves nothing to correct earlier days by; set lag_days = 0")
        return self

    @property
    def idle_days(self) -> int:
        """How many days at the start estimate no emission."""
        return self.spin_up.days if self.spin_up else 0


class AlertSettings(Section):
    """When a day's products call attention to a place."""

    confidence: Annotated[float, Field(ge=0.5, le=1)] = 0.9
    """The share of members that must lie beyond the 90 % range that was expected of a place."""
    min_observations: PositiveInt = 3
    """How many observations near one another must be rejected as too high."""


class ReportSettings(Section):
    """How reports state their totals."""

    gwp: Literal["AR4-100", "AR5-100", "AR6-100", "AR6-20"] = "AR5-100"
    """The warming potential for CO2 equivalents. The Paris Agreement's reports use AR5-100."""
    inventories: dict[str, dict[Gas, NonNegativeFloat | Files]] = Field(default_factory=dict)
    """Others to list beside the total: by name and gas, Tg a year or gridded files."""
