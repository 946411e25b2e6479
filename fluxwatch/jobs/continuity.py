"""Whether a saved ensemble may carry on under today's settings and inputs."""

from functools import reduce
from operator import getitem
from typing import Any

from fluxwatch.adapters.tropomi.names import is_blended
from fluxwatch.errors import SettingsError
from fluxwatch.jobs.acquire import Catalogue
from fluxwatch.jobs.domain import Domain
from fluxwatch.products.record import Note
from fluxwatch.state.checkpoints import Checkpoint

# The settings that give a saved state its meaning. All others may change between days.
_BINDING = (
    "start",
    "domain.bbox",
    "domain.cell_degrees",
    "domain.lambert",
    "domain.layers",
    "domain.top_hpa",
    "filter.members",
    "filter.origin_hour",
    "filter.lag_days",
    "species.ch4.background_ppb",
)


def describe(domain: Domain, files: Catalogue, last: Checkpoint | None) -> dict[str, Any]:
    """Return the set-up that a checkpoint is sealed with."""
    blended = is_blended(orbit.path for orbit in files["satellite"] if orbit.span)
    if blended is None and last is not None:
        blended = last.setup["blended"]
    groups = domain.group_of_sector
    return {"settings": domain.settings.as_json(), "groups": groups, "blended": blended}


def require_fit(checkpoint: Checkpoint, now: dict[str, Any]) -> list[Note]:
    """Refuse a change that would alter the state's meaning, and describe one that only matters."""
    then = checkpoint.setup
    pairs = {
        key: tuple(reduce(getitem, key.split("."), setup["settings"]) for setup in (then, now))
        for key in _BINDING
    }
    for sector in sorted(then["groups"].keys() & now["groups"].keys()):
        pairs[f"species.ch4.sectors.{sector}.group"] = then["groups"][sector], now["groups"][sector]
    groups = tuple(sorted(set(setup["groups"].values())) for setup in (then, now))
    pairs["The list of groups in species.ch4.inventory"] = groups
    if then["blended"] is not None:
        kinds = tuple("blended" if setup["blended"] else "operational" for setup in (then, now))
        pairs["The product in observations.tropomi_ch4.files"] = kinds
    for key, (old, new) in pairs.items():
        if old != new:
            raise SettingsError(
                f"{key} is now {new}, but the checkpoint {checkpoint.folder} was made with {old}. "
                "Set it back, or start a new run with other folders under [output]."
            )
    changed = ", ".join(sorted(then["groups"].keys() ^ now["groups"].keys()))
    text = f"Since the day before, the inventory has gained or lost the sectors {changed}."
    return [Note(code="sectors_changed", text=text)] if changed else []
