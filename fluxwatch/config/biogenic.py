"""The isoprene of plants and the NO of soils."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import PositiveFloat, model_validator

from fluxwatch.config.gas import Spread
from fluxwatch.config.section import Files, Section


class BiogenicSettings(Section):
    """Give either ``land`` or ``fluxes``, or else a source of the land."""

    land: Files = ()
    """Maps of land cover and leaf area, from which the weather makes the fluxes."""
    fluxes: Files = ()
    """MEGAN's own hourly output, in their place."""
    prior_error: Spread = 0.4
    """The error of either in a cell, as a standard deviation of its factor's logarithm."""
    correlation_km: PositiveFloat = 150.0
    """The correlation length of that error."""
    broad_error: Spread = 0.4
    """The further error that a whole country shares."""
    reversion_days: PositiveFloat = 90.0
    """The time in which their corrections fade to 1/e."""

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if self.land and self.fluxes:
            raise ValueError("give land or fluxes, since both would count the plants twice")
        return self

    @property
    def files(self) -> Sequence[Path]:
        """Where all that it reads is looked for."""
        return *self.land, *self.fluxes
