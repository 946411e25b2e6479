"""Weather from ERA5, GFS and WRF. Each reader lists a file's records; the rest is shared."""

from fluxwatch.adapters.weather.archive import WeatherArchive, weather_times
from fluxwatch.adapters.weather.summary import summarise

__all__ = ["WeatherArchive", "summarise", "weather_times"]
