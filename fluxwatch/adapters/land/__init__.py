"""What the biogenic fluxes are made from: maps of the land, or MEGAN's own output."""

from fluxwatch.adapters.land.maps import LandMaps
from fluxwatch.adapters.land.megan import MeganFluxes
from fluxwatch.adapters.land.summary import summarise

__all__ = ["LandMaps", "MeganFluxes", "summarise"]
