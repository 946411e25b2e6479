"""The replies of version 3 of OpenAQ's API, as far as they are used."""

from pathlib import Path

from pydantic import AliasPath, AwareDatetime, BaseModel, Field, ValidationError

from fluxwatch.adapters.monitors.text import whole_text
from fluxwatch.errors import InputError


class Measured(BaseModel):
    """What names a gas and its unit."""

    parameter: str = Field(validation_alias=AliasPath("parameter", "name"))
    unit: str = Field(validation_alias=AliasPath("parameter", "units"))


class Sensor(Measured):
    """One gas in one unit at one location."""

    id: int


class Location(BaseModel):
    """A result of ``/locations``."""

    id: int
    lon: float | None = Field(None, validation_alias=AliasPath("coordinates", "longitude"))
    lat: float | None = Field(None, validation_alias=AliasPath("coordinates", "latitude"))
    timezone: str
    is_monitor: bool = Field(validation_alias="isMonitor")
    is_mobile: bool = Field(validation_alias="isMobile")
    sensors: list[Sensor]
    first: AwareDatetime | None = Field(None, validation_alias=AliasPath("datetimeFirst", "utc"))
    last: AwareDatetime | None = Field(None, validation_alias=AliasPath("datetimeLast", "utc"))


class Measurement(Measured):
    """A result of a sensor's ``/measurements``, ``/hours`` or ``/days``."""

    value: float | None
    start: AwareDatetime = Field(validation_alias=AliasPath("period", "datetimeFrom", "utc"))
    end: AwareDatetime = Field(validation_alias=AliasPath("period", "datetimeTo", "utc"))
    flagged: bool = Field(False, validation_alias=AliasPath("flagInfo", "hasFlags"))


class _Page[T: BaseModel](BaseModel):
    results: list[T]


def results[T: BaseModel](text: str | bytes, kind: type[T]) -> list[T]:
    """Return a reply's results, or raise ``ValueError`` with its first fault."""
    try:
        return _Page[kind].model_validate_json(text).results  # type: ignore[valid-type]
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip()) from None


def read_reply[T: BaseModel](path: Path, kind: type[T]) -> list[T]:
    """Return the results of a reply that was saved."""
    try:
        return results(whole_text(path), kind)
    except ValueError as error:
        cause = f"it is no whole list of OpenAQ's {kind.__name__.lower()}s ({error})"
        raise InputError(path, cause, "Save the reply of version 3 of the API as it came") from None
