"""The experiments: what each makes wrong in the world, and what it changes in the settings."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fluxwatch.config import InflationSettings, Settings
from fluxwatch.config.section import Section
from fluxwatch.config.species import SpeciesSettings
from fluxwatch.errors import SettingsError

Network = Literal["own", "three", "dense"]

#: In mol mol-1.
INFLOW_BIAS = {"ch4": 40e-9, "co2": 4e-6}
TOWERS: dict[Network, int] = {"three": 3, "dense": 60}
_FEWEST_MEMBERS = 5
_OF_THE_FILES = {"sectors", "rasters", "profiles", "time_zone", "mass_as", "regional_mass_as"}


@dataclass(frozen=True)
class Case:
    """One row of the matrix. In all of them the inventory and the biosphere are wrong."""

    title: str
    wrong_weather: bool = False
    inflow_bias: bool = False
    noisy: bool = False
    network: Network = "own"
    half_width: float = 1.0  # as factors on the settings
    members: float = 1.0
    inflation: InflationSettings | Literal["as set"] | None = "as set"

    def applied_to(self, settings: Settings) -> Settings:
        """Return the settings that it runs with."""
        own = settings.filter
        changes = {
            "half_width_km": own.half_width_km * self.half_width,
            "members": max(round(own.members * self.members), _FEWEST_MEMBERS),
            "inflation": own.inflation if self.inflation == "as set" else self.inflation,
        }
        return settings.model_copy(update={"filter": own.model_copy(update=changes)})


CASES = {
    "control": Case("Control"),
    "transport": Case("Winds and mixing 20 % wrong", wrong_weather=True),
    "boundary": Case("Inflow 40 ppb and 4 ppm too low", inflow_bias=True),
    "noise": Case("Further noise on the observations", noisy=True),
    "narrow": Case("Localisation half as wide", half_width=0.5),
    "wide": Case("Localisation twice as wide", half_width=2),
    "all": Case("The three errors, and half the width", True, True, True, half_width=0.5),
    "three": Case("Three towers", network="three"),
    "dense": Case("Sixty towers", network="dense"),
    "fewer": Case("Half the members", members=0.5),
    "more": Case("Twice the members", members=2),
    # Where nothing is wrong that the filter does not know of, inflation stays at one.
    **{
        name: Case(f"Wrong weather and noise, with {words}", True, noisy=True, inflation=inflation)
        for name, words, inflation in (
            ("none", "no inflation", None),
            ("gaussian", "Gaussian inflation", InflationSettings()),
            ("gamma", "inverse-gamma inflation", InflationSettings(kind="inverse-gamma")),
            ("posterior", "posterior inflation", InflationSettings(stage="posterior")),
        )
    },
}


def cases_named(names: Collection[str]) -> dict[str, Case]:
    """Return some cases, or with no names all."""
    if unknown := sorted(set(names) - set(CASES)):
        raise SettingsError(f"There is no experiment {unknown[0]!r}. They are {', '.join(CASES)}.")
    return {name: case for name, case in CASES.items() if name in names or not names}


def with_recipe(settings: Settings, recipe: Settings) -> Settings:
    """Take from ``recipe`` what it sets of the method, and nothing of its place or its files."""
    tables = "weather", "species", "chemistry", "observations", "filter"
    changes = {key: _overlaid(getattr(settings, key), getattr(recipe, key)) for key in tables}
    return settings.model_copy(update=changes)


def _overlaid[Table: Section](base: Table, other: Table) -> Table:
    changes = {}
    for key in other.model_fields_set - _OF_THE_FILES:
        old, new = getattr(base, key), getattr(other, key)
        is_path = any(isinstance(one, Path) for one in (new if isinstance(new, tuple) else [new]))
        if isinstance(old, Section) and isinstance(new, Section):
            changes[key] = _overlaid(old, new)
        elif (
            not is_path and new != () and key not in SpeciesSettings.model_fields
        ):  # nor another gas
            changes[key] = new
    return base.model_copy(update=changes)
