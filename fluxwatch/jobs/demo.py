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
from fluxwatch.synthetic.twin import settings_text, true_flux, write_inputs
from fluxwatch.synthetic.world import START, World


def write_demo(
    folder: Path,
    world: World,
    days: int,
    progress: Callable[[int, int], None] = lambda done, due: None,
) -> Path:
    """Fill a new folder, or accept one that holds this very demo; return its settings file."""
    config, text = folder / "config.toml", settings_text(world, days)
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
            write_inputs(inputs, world, days, lambda day: progress((day - START).days + 1, days))
    return config


def score_demo(settings: Settings, world: World) -> Score | None:
    """Score the newest published versions after the spin-up, if any day is left."""
    with open_ledger(settings.output.state) as ledger:
        products = list(ledger.products.newest().values())[SPIN_UP_DAYS:]
    if not products:
        return None
    days = [read_members(settings.output.products / one.name / "members.nc") for one in products]
    domain = Domain(settings)
    whole, *regions = domain.regions.areas.values()
    return score(days, true_flux(world, domain.grid), whole, np.stack(regions))
