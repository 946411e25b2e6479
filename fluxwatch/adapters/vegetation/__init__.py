"""What VPRM reads: maps of vegetation, and a table of parameters."""

from fluxwatch.adapters.vegetation.maps import VegetationMaps
from fluxwatch.adapters.vegetation.parameters import read_parameters
from fluxwatch.adapters.vegetation.summary import summarise

__all__ = ["VegetationMaps", "read_parameters", "summarise"]
