"""Gridded emission inventories in CF netCDF, EDGAR's among them."""

from fluxwatch.adapters.inventory.catalogue import Inventory, Selection
from fluxwatch.adapters.inventory.summary import summarise

__all__ = ["Inventory", "Selection", "summarise"]
