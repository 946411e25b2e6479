"""What is observed, and how far it is trusted."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from fluxwatch.config.columns import CoSettings, HchoSettings, MopittSettings, No2Settings
from fluxwatch.config.roles import SATELLITES, Role
from fluxwatch.config.satellite import SatelliteSettings
from fluxwatch.config.section import Days, Files, Section, Share, TimeZone

Hour = Annotated[float, Field(ge=0, le=24)]


class TropomiSettings(SatelliteSettings):
    """TROPOMI methane columns, operational or blended, under their original names."""

    unit = "ppb"

    wait_days: Days = 7
    """For how long a day's orbits are expected; the offline product is two to six days late."""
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


class Oco2Settings(SatelliteSettings):
    """OCO-2's Lite files of CO2 columns. Its keys mean what TROPOMI's do."""

    unit = "ppm"

    wait_days: Days = 0
    """They come weeks late, so by default no day waits for them."""
    error_correlation: Share = 0.6
    model_error_ppm: NonNegativeFloat = 0.5
    constant_bias_ppm: NonNegativeFloat = 0.7
    albedo_bias_ppm: NonNegativeFloat = 2.0
    latitude_bias_ppm: NonNegativeFloat = 0.02


class StationSettings(Section):
    """Stations, columns seen from the ground, and aircraft."""

    files: Files = ()
    """Tables as text, spreadsheets or Parquet, and the networks' own formats."""
    site_lists: Files = ()
    """The lists that give the positions of CNEMC's sites, and of OpenAQ's in saved replies."""
    wait_days: Days = 2
    """For how long a day waits for a table that reaches its end."""
    time_zone: TimeZone | None = None
    """The zone of times that state none, such as "UTC" or "Asia/Almaty"."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read 01/03/2024, where a table's other dates do not show it."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read 1,950, where a table's other numbers do not show it."""
    reference_celsius: Annotated[float, Field(ge=-1, le=40)] | None = None
    """The temperature to which ug/m3 and mg/m3 refer, at 1 atm. CNEMC's files do not need it."""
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
    model_error_share: NonNegativeFloat = 0.2
    """The model's error beyond a gas's own, as a share of what the domain adds to the inflow."""
    value_error_share: Share = 0.0
    """A further error, as a share of the observed value itself."""
    error_correlation: Share = 0.7
    """The correlation between a site's errors within a window."""


class MonitorSettings(Section):
    """What differs for the stations of NO2, HCHO, CO and O3, which crowd in towns."""

    solar_hours: tuple[Hour, Hour] = (10.0, 18.0)
    """The span of local solar time that is assimilated. Ozone is judged at all hours."""
    withhold_by_cell: bool = False
    """Withhold one site of each cell that has several, in place of a share of all."""
    errors: Literal["model", "elbern"] = "model"
    """Those of other stations, or the errors of measurement and representation of Elbern (2007)."""


class ObservationSettings(Section):
    """The satellites, and all else."""

    tropomi_ch4: TropomiSettings = TropomiSettings()
    oco2: Oco2Settings = Oco2Settings()
    tropomi_no2: No2Settings = No2Settings()
    tropomi_hcho: HchoSettings = HchoSettings()
    tropomi_co: CoSettings = CoSettings()
    mopitt: MopittSettings = MopittSettings()
    stations: StationSettings = StationSettings()
    monitors: MonitorSettings = MonitorSettings()

    @property
    def satellites(self) -> dict[Role, SatelliteSettings]:
        """Each satellite's settings."""
        return {role: getattr(self, role) for role in SATELLITES}

    def satellites_of(self, gas: str) -> dict[Role, SatelliteSettings]:
        """Return those that see a gas. The first one's biases are estimated."""
        return {role: one for role, one in self.satellites.items() if SATELLITES[role] == gas}
