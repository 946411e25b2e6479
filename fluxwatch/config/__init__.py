"""Typed settings from one TOML file. Keys carry their unit; paths are relative to the file."""

from fluxwatch.config.gas import GasSettings
from fluxwatch.config.observations import StationSettings, TropomiSettings
from fluxwatch.config.science import (
    AlertSettings,
    DomainSettings,
    FilterSettings,
    InflationSettings,
    WeatherSettings,
)
from fluxwatch.config.settings import Settings, load_settings

__all__ = [
    "AlertSettings",
    "DomainSettings",
    "FilterSettings",
    "GasSettings",
    "InflationSettings",
    "Settings",
    "StationSettings",
    "TropomiSettings",
    "WeatherSettings",
    "load_settings",
]
