"""All the settings, and reading them from one TOML file."""

import hashlib
import json
import re
import tomllib
import zlib
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, ValidationInfo, model_validator

from fluxwatch.config.delivery import Target
from fluxwatch.config.observations import ObservationSettings
from fluxwatch.config.operation import CheckpointSettings, Name, OutputSettings, ServiceSettings
from fluxwatch.config.science import (
    AlertSettings,
    DomainSettings,
    FilterSettings,
    ReportSettings,
    WeatherSettings,
)
from fluxwatch.config.section import Section, beside_settings
from fluxwatch.config.sources import DownloadSettings, Role, Sources
from fluxwatch.config.species import SpeciesSettings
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
        if not (self.species.ch4.inventory or self.sources.in_use("inventory")):
            raise ValueError("give species.ch4.inventory, or a source such as [sources.edgar]")
        return self

    def inputs(self, role: Role) -> list[Path]:
        """Return where the files of a role are looked for."""
        gas, seen = self.species.ch4, self.observations
        rasters = (one.file for one in gas.rasters.values())
        own = {
            "weather": self.weather.files,
            "inventory": [*gas.inventory, *gas.points, *rasters, *gas.profiles.tables],
            "boundary": gas.boundary,
            "satellite": seen.tropomi_ch4.files,
            "stations": seen.stations.files,
        }
        return [*own[role], *map(self.downloads_of, self.sources.in_use(role))]

    def downloads_of(self, source: str) -> Path:
        """Return a source's folder. Its name changes with all that decides what is kept there."""
        area = self.domain.model_dump_json(include={"bbox", "lambert", "top_hpa"})
        area += " ".join(self.species.gases)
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
