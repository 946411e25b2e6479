"""Gridded emission inventories in CF netCDF, EDGAR's and CAMS's among them; MEIC; and IOAPI."""

from fluxwatch.adapters.inventory.catalogue import Inventory, Selection
from fluxwatch.adapters.inventory.summary import summarise

__all__ = ["Inventory", "Selection", "summarise"]
