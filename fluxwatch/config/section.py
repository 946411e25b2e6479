"""What every table of the settings shares: strict keys, and paths relative to the file."""

import difflib
import zoneinfo
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
    model_validator,
)


def beside_settings(path: Path, info: ValidationInfo) -> Path:
    """Resolve a path against the folder of the settings file."""
    folder: Path = info.context["folder"] if info.context else Path()
    return folder / path.expanduser()


def _as_written(path: Path, info: SerializationInfo) -> str:
    """Keep the machine's own folders out of what is published."""
    folder = info.context["folder"] if info.context else Path()
    return str(path.relative_to(folder)) if path.is_relative_to(folder) else path.name


def _known_zone(name: str) -> str:
    if name not in zoneinfo.available_timezones():
        raise ValueError(f'{name!r} is no time zone; use a name such as "UTC" or "Asia/Almaty"')
    return name


Location = Annotated[
    Path, AfterValidator(beside_settings), PlainSerializer(_as_written, when_used="json")
]
#: Files, folders or glob patterns; one may be given without a list.
Files = Annotated[
    tuple[Location, ...], BeforeValidator(lambda v: [v] if isinstance(v, str | Path) else v)
]
#: Up to a century, so that a date plus so many days is still a date.
Days = Annotated[float, Field(ge=0, le=36_500)]
Share = Annotated[float, Field(ge=0, le=1)]
TimeZone = Annotated[str, AfterValidator(_known_zone)]


class Section(BaseModel):
    """A table of the settings file."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, validate_default=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, Mapping) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key.lower(), cls.model_fields, n=1)
                known = ", ".join(cls.model_fields)
                hint = f"did you mean {close[0]!r}?" if close else f"the keys here are {known}"
                raise ValueError(f"unknown key {key!r}; {hint}")
        return table
