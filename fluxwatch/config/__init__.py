"""Typed settings from one TOML file. Keys carry their unit; paths are relative to the file."""

from fluxwatch.config.science import (
    AlertSettings,
    DomainSettings,
    FilterSettings,
    InflationSettings,
    StationSettings,
    TropomiSettings,
    WeatherSettings,
)
from fluxwatch.config.settings import Settings, load_settings

__all__ = [
    "AlertSettings",
    "DomainSettings",
    "FilterSettings",
    "InflationSettings",
    "Settings",
    "StationSettings",
    "TropomiSettings",
    "WeatherSettings",
    "load_settings",
]
