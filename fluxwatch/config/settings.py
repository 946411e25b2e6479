"""All the settings, and reading them from one TOML file."""

import hashlib
import json
import re
import tomllib
import zlib
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, ValidationInfo, model_validator

from fluxwatch.config.chemistry import OZONE, ChemistrySettings
from fluxwatch.config.delivery import Target
from fluxwatch.config.gas import AirSettings
from fluxwatch.config.observations import ObservationSettings
from fluxwatch.config.operation import CheckpointSettings, Name, OutputSettings, ServiceSettings
from fluxwatch.config.roles import BOUNDARIES, ORBITS, SATELLITES, Role
from fluxwatch.config.science import (
    AlertSettings,
    DomainSettings,
    FilterSettings,
    ReportSettings,
    WeatherSettings,
)
from fluxwatch.config.section import Section, beside_settings
from fluxwatch.config.sources import DownloadSettings, Sources
from fluxwatch.config.species import LongLivedSettings, SpeciesSettings
from fluxwatch.config.text import decode
from fluxwatch.errors import SettingsError

_STRAYS = {
    "[\u2018\u2019\u201c\u201d]": 'Replace its curly quotes with plain ones, such as "',
    "[\u00a0\u202f\u3000]": "It has a blank that is no plain space; type its blanks again",
    r"\\": "Write paths with / in place of \\",
    r"= *-?\d+,\d": "Write decimals with a point",
}
_OPERATING = {"downloads", "output", "checkpoints", "service", "delivery"}


class Settings(Section):
    """Everything that decides a run."""

    start: date
    """The first day."""
    end: date | None = None
    """The last day. Without it, a run goes on to yesterday."""
    seed: Annotated[int, Field(ge=0)] = 0
    """The seed of all random draws."""
    synthetic: bool = False
    """Label every product as made from synthetic inputs."""
    domain: DomainSettings
    sources: Sources = Sources()
    weather: WeatherSettings = WeatherSettings()
    species: SpeciesSettings = Field(default_factory=dict)  # type: ignore[assignment]
    chemistry: ChemistrySettings = ChemistrySettings()
    observations: ObservationSettings = ObservationSettings()
    filter: FilterSettings = FilterSettings()
    alerts: AlertSettings = AlertSettings()
    report: ReportSettings = ReportSettings()
    downloads: DownloadSettings = Field(default_factory=dict)  # type: ignore[assignment]
    output: OutputSettings = Field(default_factory=dict)  # type: ignore[assignment]
    checkpoints: CheckpointSettings = CheckpointSettings()
    service: ServiceSettings = ServiceSettings()
    delivery: dict[Name, Target] = Field(default_factory=dict)

    _folder: Path = Path()

    @model_validator(mode="after")
    def _runs_forward(self, info: ValidationInfo) -> Self:
        if self.end is not None and self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        self._folder = beside_settings(Path(), info)
        return self

    @model_validator(mode="after")
    def _has_inputs(self, info: ValidationInfo) -> Self:
        if not info.context:  # not from a file: a caller of the numerics brings its own arrays
            return self
        if not self.inputs("weather"):
            raise ValueError("give weather.files, or a source of weather such as [sources.gfs]")
        for name, gas in self.species.gases.items():
            if not (gas.inventory or gas.regional_inventory or self.inventory_sources(name)):
                raise ValueError(
                    f"give species.{name}.inventory, or a source such as [sources.edgar]"
                )
        land = self.species.co2 and self.species.co2.biosphere
        if land and not (land.vegetation or land.fluxes or self.sources.carbontracker):
            raise ValueError(
                "without the land's uptake, fossil CO2 would come out wrong. Give vegetation or "
                "fluxes under [species.co2.biosphere], or add [sources.carbontracker]"
            )
        if self.species.react and not (self.chemistry.biogenic.files or self.sources.land):
            raise ValueError(
                "without the plants' isoprene, HCHO would be put down to people. Give land or "
                "fluxes under [chemistry.biogenic], or add [sources.land]"
            )
        return self

    @model_validator(mode="after")
    def _serves_its_gases(self) -> Self:
        users = {f"sources.{name}": one.gases for name, one in self.sources.in_use().items()}
        for role, gas in SATELLITES.items():
            if self.observations.satellites[role].files:
                users[f"observations.{role}"] = (gas,)
        users |= {
            f'report.inventories."{n}".{g}': (g,)
            for n, one in self.report.inventories.items()
            for g in one
        }
        if self.sources.cams and (self.sources.boundary or self.sources.waccm):
            left = self.sources.gases_from("cams", self.sources.cams.gases)
            users["sources.cams, beside another source of inflow,"] = left
        for key, gases in users.items():
            if self.species.gases.keys().isdisjoint(gases):
                raise ValueError(f"{key} is for {gases[0]}. Add [species.{gases[0]}], or remove it")
        return self

    def inventory_sources(self, gas: str) -> list[str]:
        """Name the sources that give a gas's inventory."""
        sources = self.sources.in_use("inventory").items()
        natural = "carbontracker", "land"
        return [name for name, one in sources if gas in one.gases and name not in natural]

    @property
    def carried(self) -> dict[str, AirSettings]:
        """The gases that the ensemble carries: those that are estimated, and any ozone."""
        ozone = {OZONE: self.chemistry.ozone} if self.species.react else {}
        return {**self.species.gases, **ozone}

    @property
    def inflows(self) -> dict[Role, LongLivedSettings | ChemistrySettings]:
        """The tables that hold ``boundary`` and ``boundary_wait_days``, for the roles in use."""
        tables: dict[str, LongLivedSettings | ChemistrySettings] = {**self.species.long_lived}
        tables |= {"nox": self.chemistry} if self.species.react else {}
        return {role: tables[gas] for role, gas in BOUNDARIES.items() if gas in tables}

    @property
    def first_estimate(self) -> date:
        """The first day whose emissions are estimated, after any 3D-Var."""
        return self.start + timedelta(self.filter.idle_days)

    def inputs(self, role: Role) -> list[Path]:
        """Return where the files of a role are looked for."""
        gases, sources = self.species.gases, self.sources
        own: Sequence[Path]
        if gas := BOUNDARIES.get(role):
            own = self.inflows[role].boundary if gas in gases else []
            fetched = [n for n, one in sources.in_use("boundary").items() if gas in one.gases]
            fetched = fetched[: gas in gases]  # of two that have the gas, the first
        elif gas := SATELLITES.get(role):
            own = self.observations.satellites[role].files
            fetched = [n for n, one in sources.in_use("satellite").items() if gas in one.gases]
            fetched *= gas in gases and role in ORBITS
        elif role == "inventory":
            own = [p for one in gases.values() for paths in one.flux_files.values() for p in paths]
            own = [*own, *self.chemistry.biogenic.files] if self.species.react else own
            fetched = list(sources.in_use("inventory"))
        elif role == "weather":
            own, fetched = self.weather.files, list(sources.in_use("weather"))
        else:
            own, fetched = self.observations.stations.files, list(sources.in_use("stations"))
        return [*own, *map(self.downloads_of, fetched)]

    def downloads_of(self, source: str) -> Path:
        """Return a source's folder. Its name changes with all that decides what is kept there."""
        area = self.domain.model_dump_json(include={"bbox", "lambert", "top_hpa"})
        area += " ".join(self.sources.gases_from(source, self.species.gases))
        choices = area + self.sources.in_use()[source].model_dump_json()
        return self.downloads.folder / f"{source}-{zlib.crc32(choices.encode()):08x}"

    def as_json(self) -> dict[str, Any]:
        """Return all that decides the results, with paths relative to the settings file."""
        return self.model_dump(mode="json", exclude=_OPERATING, context={"folder": self._folder})

    def fingerprint(self) -> str:
        """Return a checksum of all that decides the results."""
        return hashlib.sha256(json.dumps(self.as_json()).encode()).hexdigest()

    def relative(self, path: Path) -> str:
        """Name a file in a way that survives moving the settings file and its folder."""
        return str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path)

    def __hash__(self) -> int:
        return hash((self.start, self.seed))  # the tables of sectors and targets have no hash


def _advice(text: str, error: str) -> str:
    """Name what a word processor, a web page or Windows may have left on the faulty line."""
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    return next((words for marks, words in _STRAYS.items() if re.search(marks, line)), "Correct it")


def load_settings(path: Path) -> Settings:
    """Read and validate a settings file."""
    try:
        if (text := decode(path.read_bytes())) is None:
            raise SettingsError(f"{path} is not text. Save it again in UTF-8.")
        table = tomllib.loads(text := re.sub(r"\r\n?", "\n", text))
        return Settings.model_validate(table, context={"folder": path.resolve().parent})
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}. Name the settings file with -c.") from error
    except tomllib.TOMLDecodeError as error:
        advice = _advice(text or "", str(error))
        raise SettingsError(f"{path} is not TOML: {error}. {advice}.") from error
    except ValidationError as error:
        lines = [
            f"  {'.'.join(map(str, problem['loc'])) or 'top level'}: "
            + problem["msg"].removeprefix("Value error, ")
            for problem in error.errors()
        ]
        raise SettingsError("\n".join([f"{path} needs correcting:", *lines])) from error
