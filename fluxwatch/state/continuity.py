"""Whether a saved ensemble may carry on under today's settings and inputs."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from fluxwatch.config import Settings
from fluxwatch.config.species import SpeciesSettings
from fluxwatch.errors import OperatingError, SettingsError
from fluxwatch.products.record import Note
from fluxwatch.state.checkpoints import Checkpoint, Checkpoints, DamagedCheckpointError
from fluxwatch.state.disk import Disk
from fluxwatch.state.ledger import open_ledger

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
    "species.co2.background_ppm",
    *(f"species.{gas}.distribution" for gas in SpeciesSettings.model_fields),
)


def describe(
    settings: Settings,
    groups: dict[str, dict[str, str]],
    blended: bool | None,
    last: Checkpoint | None,
) -> dict[str, Any]:
    """Return the set-up that a checkpoint is sealed with; ``blended`` is None with no orbit."""
    if blended is None and last is not None:
        blended = last.setup["blended"]
    return {"settings": settings.as_json(), "groups": groups, "blended": blended}


def require_settings_fit(checkpoint: Checkpoint, settings: Settings) -> list[Note]:
    """Refuse settings that would alter the state's meaning, and describe other changes."""
    gases = [name for name, table in checkpoint.setup["settings"]["species"].items() if table]
    if gases != list(settings.species.gases):
        raise _misfit(checkpoint, "The list of [species]", gases, list(settings.species.gases))
    then, now = (dict(_flat(one)) for one in (checkpoint.setup["settings"], settings.as_json()))
    changed = sorted(key for key in then.keys() | now.keys() if then.get(key) != now.get(key))
    for key in changed:
        if key.startswith(_BINDING):
            raise _misfit(checkpoint, key, then.get(key), now.get(key))
    keys = ", ".join(key for key in changed if key != "end")
    text = f"These settings have changed since the day before: {keys}."
    return [Note(code="settings_changed", text=text)] if keys else []


def require_state_fits(settings: Settings) -> None:
    """Do the same with the newest checkpoint, if there is a sound one."""
    state = settings.output.state
    with (
        suppress(OperatingError, DamagedCheckpointError),
        open_ledger(state, create=False, wait=1) as ledger,
    ):
        if last := Checkpoints(Disk(state)).newest(ledger):
            require_settings_fit(last, settings)


def require_inputs_fit(checkpoint: Checkpoint, now: dict[str, Any]) -> list[Note]:
    """Check likewise the inventory's sectors and the kind of satellite product."""
    then, changed = checkpoint.setup, []
    pairs: dict[str, tuple[object, ...]] = {}
    for gas, groups in now["groups"].items():
        before = then["groups"][gas]
        for sector in sorted(before.keys() & groups.keys()):
            pairs[f"species.{gas}.sectors.{sector}.group"] = before[sector], groups[sector]
        names = tuple(sorted(set(one.values())) for one in (before, groups))
        pairs[f"The list of groups in species.{gas}.inventory"] = names
        changed += sorted(before.keys() ^ groups.keys())
    if then["blended"] is not None:
        kinds = tuple("blended" if setup["blended"] else "operational" for setup in (then, now))
        pairs["The product in observations.tropomi_ch4.files"] = kinds
    for key, (old, new) in pairs.items():
        if old != new:
            raise _misfit(checkpoint, key, old, new)
    text = (
        f"Since the day before, the inventory has gained or lost the sectors {', '.join(changed)}."
    )
    return [Note(code="sectors_changed", text=text)] if changed else []


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _misfit(checkpoint: Checkpoint, key: str, old: object, new: object) -> SettingsError:
    start = new if key == "start" else checkpoint.setup["settings"]["start"]
    return SettingsError(
        f"{key} is now {new}, but the checkpoint {checkpoint.folder} was made with {old}. Set it "
        f"back, run every day again with `fluxwatch reprocess --from {start}`, or start a new run "
        "with other folders under [output]."
    )
