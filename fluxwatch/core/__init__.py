"""Grids, units, time windows, fields and observations.

Throughout the package, quantities are SI and concentrations are dry-air mole fractions
(mol/mol). Times are UTC and intervals half-open. Axes run ``[level, y, x, lane]``, with levels
from the ground up, ``y`` from the south and ``x`` from the west.
"""
