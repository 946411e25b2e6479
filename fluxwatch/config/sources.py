"""The services that inputs are downloaded from. A source is in use if its table is there."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.config.remote import Secret, Url
from fluxwatch.config.section import Location, Section

Kind = Literal["weather", "inventory", "boundary", "satellite", "stations"]

# Where data come from changes no result, and is not published.
Address = Annotated[Url, AfterValidator(lambda url: url.rstrip("/")), Field(exclude=True)]
Year = Annotated[int, Field(ge=1970, le=2100)]
Label = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]

_GEOS_CHEM = "https://geos-chem.s3-us-west-2.amazonaws.com"


class DownloadSettings(Section):
    """How every source is treated."""

    folder: Location = Path("downloads")
    """Where the domain's part of each download is kept."""
    silence_seconds: PositiveFloat = 60.0
    """For how long a service may send nothing."""
    total_minutes: PositiveFloat = 20.0
    """The time for one file or answer, with all its tries."""
    tries: PositiveInt = 4
    """How often a request may fail in a row without getting any further."""
    pause_seconds: NonNegativeFloat = 2.0
    """The pause after the first failure. It doubles, unless the service names its own."""
    look_hours: NonNegativeFloat = 3.0
    """The time between looks for late files of days that have run."""


class SourceSettings(Section):
    """One service."""

    role: ClassVar[Kind]
    credit: ClassVar[str]
    gases: ClassVar[tuple[str, ...]] = ("ch4", "co2", *REACTIVE)  # those that it can serve
    url: Address


class Gfs(SourceSettings):
    """NOAA's global forecasts."""

    role, credit = "weather", "Weather: the Global Forecast System of NOAA."
    url: Address = "https://noaa-gfs-bdp-pds.s3.amazonaws.com"
    degrees: Annotated[float, Field(ge=0.25, le=1)] = 0.25
    """The grid: 0.25, 0.5 or 1. Each step up is about a quarter of the download."""
    step_hours: Literal[1, 3] = 3

    @model_validator(mode="after")
    def _is_published(self) -> Self:
        if self.degrees not in (0.25, 0.5, 1) or (self.step_hours == 1 and self.degrees != 0.25):
            raise ValueError("GFS comes at 0.25, 0.5 or 1 degrees, and hourly only at 0.25")
        return self


class DataStore(SourceSettings):
    """One of ECMWF's data stores."""

    key: Annotated[Secret, Field(exclude=True)] = Secret(env="ECMWF_DATASTORES_KEY")


class Era5(DataStore):
    """ECMWF's reanalysis, from the Climate Data Store."""

    role, credit = "weather", "Weather: ERA5, modified Copernicus Climate Change Service data."
    url: Address = "https://cds.climate.copernicus.eu/api"


class Cams(DataStore):
    """The forecasts of greenhouse gases and of composition in the Atmosphere Data Store."""

    role, credit = "boundary", "Inflow: modified Copernicus Atmosphere Monitoring Service data."
    url: Address = "https://ads.atmosphere.copernicus.eu/api"


class DataSpace(Section):
    """An account of the Copernicus Data Space, for the orbits that the mirror lacks."""

    user: str
    password: Secret
    url: Address = "https://download.dataspace.copernicus.eu/odata/v1"
    login_url: Address = (
        "https://identity.dataspace.copernicus.eu/auth/realms/CDSE/protocol/openid-connect/token"
    )


class Tropomi(SourceSettings):
    """Operational orbits: found in the Copernicus catalogue, and taken from a public mirror."""

    role, credit = "satellite", "Satellite: TROPOMI, modified Copernicus Sentinel data."
    gases = ("ch4", *REACTIVE)
    url: Address = "https://meeo-s5p.s3.amazonaws.com"
    catalogue_url: Address = "https://catalogue.dataspace.copernicus.eu/odata/v1"
    account: Annotated[DataSpace | None, Field(exclude=True)] = None


class Blended(SourceSettings):
    """The blended TROPOMI+GOSAT product, which is added to once a month."""

    role = "satellite"
    credit = (
        "Satellite: the blended TROPOMI+GOSAT product (Balasus et al. 2023), which contains "
        "modified Copernicus Sentinel data."
    )
    gases = ("ch4",)
    url: Address = "https://blended-tropomi-gosat-methane.s3.amazonaws.com"


class Edgar(SourceSettings):
    """Emissions from human activity, by sector."""

    role, credit = "inventory", "Inventory: EDGAR, of the European Commission's JRC and the IEA."
    url: Address = "https://jeodpp.jrc.ec.europa.eu/ftp/jrc-opendata/EDGAR/datasets"
    release: Label = "EDGAR_2024_GHG"
    year: Year = 2023
    pollutant_release: Label = "v81_FT2022_AP_new"
    """That of NOx, NMVOC and CO."""
    pollutant_year: Year = 2022


class Wetlands(SourceSettings):
    """The mean of the WetCHARTs ensemble, by month from 2010 to 2019."""

    role, credit = "inventory", "Wetlands: WetCHARTs (Bloom et al. 2017), as GEOS-Chem has it."
    gases = ("ch4",)
    url: Address = _GEOS_CHEM


class Fires(SourceSettings):
    """GFED4's fires, as each calendar month's mean over some years."""

    role, credit = "inventory", "Fires: GFED4 (van der Werf et al. 2017), as GEOS-Chem has it."
    url: Address = _GEOS_CHEM
    years: Annotated[tuple[Year, ...], Field(min_length=1)] = (2019, 2020, 2021)


class CarbonTracker(SourceSettings):
    """The CO2 that land and sea exchanged with the air, every three hours of one year."""

    role = "inventory"
    credit = "Land and sea: CarbonTracker results provided by NOAA GML, Boulder, Colorado, USA."
    gases = ("co2",)
    url: Address = "https://gml.noaa.gov/aftp/products/carbontracker/co2"
    release: Label = "CT2022"
    year: Annotated[Year, Field(ge=2000)] = 2020
    """Each day takes its date in this year. CT2022's whole years are 2000 to 2020."""


class Boundary(SourceSettings):
    """GEOS-Chem's methane, corrected to TROPOMI; and a climatology for the days that it lacks."""

    role, credit = "boundary", "Inflow: boundary fields of the Integrated Methane Inversion."
    gases = ("ch4",)
    url: Address = "https://imi-boundary-conditions.s3.amazonaws.com"
    version: Label = "v2025-12"
    """With the blended product, the version that ends in "-blended"."""
    growth_ppb_per_year: float = 10.0
    """By how much the climatology is raised; NOAA's global mean rose so from 2015 to 2022."""


class Waccm(SourceSettings):
    """NCAR's forecasts of the whole atmosphere's chemistry."""

    role, credit = "boundary", "Inflow: WACCM forecasts of NSF NCAR's ACOM laboratory."
    gases = REACTIVE
    url: Address = "https://www.acom.ucar.edu/waccm/DATA"


class Land(SourceSettings):
    """Land cover and leaf area, for the isoprene of plants and the NO of soils."""

    role, credit = "inventory", "Land cover and leaf area: as GEOS-Chem has them."
    gases = ("nox", "nmvoc")
    url: Address = _GEOS_CHEM


class Cnemc(SourceSettings):
    """A private archive of China's national network. It needs ``site_lists``."""

    role, credit = "stations", "Stations: China National Environmental Monitoring Centre."
    gases = REACTIVE
    url: Address = "https://quotsoft.net/air/data"


class OpenAq(SourceSettings):
    """Reference monitors: found through the API, and read from it or from its archive."""

    role, credit = "stations", "Stations: the providers of OpenAQ."
    gases = REACTIVE
    url: Address = "https://api.openaq.org/v3"
    archive_url: Address = "https://openaq-data-archive.s3.amazonaws.com"
    key: Annotated[Secret, Field(exclude=True)] = Secret(env="OPENAQ_API_KEY")


class Sources(Section):
    """In the order of fetching. Weather comes last, since with it a day can run."""

    edgar: Edgar | None = None
    wetlands: Wetlands | None = None
    fires: Fires | None = None
    carbontracker: CarbonTracker | None = None
    land: Land | None = None
    boundary: Boundary | None = None
    waccm: Waccm | None = None
    cams: Cams | None = None
    tropomi: Tropomi | None = None
    blended: Blended | None = None
    cnemc: Cnemc | None = None
    openaq: OpenAq | None = None
    gfs: Gfs | None = None
    era5: Era5 | None = None

    @model_validator(mode="after")
    def _has_no_rivals(self) -> Self:
        for role in ("weather", "satellite"):  # the sources of inflow share out the gases
            if len(names := self.in_use(role)) > 1:
                raise ValueError(f"{' and '.join(names)} both give the {role} data; keep one")
        return self

    def in_use(self, role: Kind | None = None) -> dict[str, SourceSettings]:
        """Return the sources by name: all, or those of one role."""
        return {name: one for name, one in self if one and role in (None, one.role)}

    def gases_from(self, name: str, estimated: Iterable[str]) -> tuple[str, ...]:
        """Return those of the estimated gases that are taken from a source in use."""
        # Fields that are corrected to TROPOMI, or have our own species, are the better inflow.
        better = [one for one in (self.boundary, self.waccm) if one and name == "cams"]
        taken = [gas for one in better for gas in one.gases]
        offered = self.in_use()[name].gases
        return tuple(gas for gas in estimated if gas in offered and gas not in taken)
