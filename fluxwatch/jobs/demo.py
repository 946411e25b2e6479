"""The demo: write a synthetic world as real files, run the real cycle on them, and score it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import SPIN_UP_DAYS
from fluxwatch.errors import SettingsError
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.score import Score, score
from fluxwatch.products.emissions import read_members
from fluxwatch.products.folders import staged
from fluxwatch.state.ledger import open_ledger
from fluxwatch.synthetic import carbon_twin, ozone_twin, twin
from fluxwatch.synthetic.carbon_world import CarbonWorld
from fluxwatch.synthetic.ozone_world import OzoneWorld
from fluxwatch.synthetic.world import START, World

WORLDS = {"methane": World, "carbon": CarbonWorld, "ozone": OzoneWorld}
# Each has ``settings_text``, ``write_inputs`` and ``true_flux`` for its kind of world.
_TWINS = {World: twin, CarbonWorld: carbon_twin, OzoneWorld: ozone_twin}


def write_demo(
    folder: Path,
    world: World,
    days: int,
    progress: Callable[[int, int], None] = lambda done, due: None,
) -> Path:
    """Fill a new folder, or accept one that holds this very demo; return its settings file."""
    case = _TWINS[type(world)]
    config, text = folder / "config.toml", case.settings_text(world, days)
    is_this_demo = config.is_file() and config.read_bytes() == text.encode()
    if not is_this_demo and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise SettingsError(
            f"{folder} already holds something else. Name a new folder, or remove it."
        )
    folder.mkdir(parents=True, exist_ok=True)
    config.write_text(text)
    if not (folder / "inputs").exists():
        with staged(folder / "inputs") as inputs:
            progress(0, days)
            case.write_inputs(
                inputs, world, days, lambda day: progress((day - START).days + 1, days)
            )
    return config


def score_demo(settings: Settings, world: World) -> dict[str, Score]:
    """Score each gas in the newest published versions after the spin-up, if there are any."""
    with open_ledger(settings.output.state) as ledger:
        products = list(ledger.products.newest().values())[SPIN_UP_DAYS:]
    domain, scores = Domain(settings), {}
    whole, *regions = domain.regions.areas.values()
    for gas in settings.species.gases if products else ():
        days = [
            read_members(settings.output.products / p.name / "members.nc", gas) for p in products
        ]
        truth = _TWINS[type(world)].true_flux(world, gas, domain.grid, [p.day for p in products])
        scores[gas] = score(days, truth, whole, np.stack(regions))
    return scores
