"""Daily regional emission estimates from satellites and stations."""

from importlib.metadata import version

__version__ = version("fluxwatch")
