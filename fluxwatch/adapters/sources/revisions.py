"""Files that a service goes on adding to and revising, until they have settled."""

import os
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from fluxwatch.adapters.sources.store import PARTS, Store
from fluxwatch.core.windows import EPOCH, seconds

_SOONEST = 3600.0  # s; the networks add an hour at a time


def as_datetime(time: np.datetime64) -> datetime:
    """Return an instant in the terms of ``Store.now``."""
    return datetime.fromtimestamp(seconds(time - EPOCH), UTC)


def is_due(store: Store, name: str, settled: datetime) -> bool:
    """Say whether to ask for a file: one that is absent, or was last fetched before it settled."""
    mark = _mark(store, name)
    if not mark.exists() or (mark.stat().st_size and not store.has(name)):
        return True
    fetched = mark.stat().st_mtime
    pause = 1.0 if store.is_by_hand or store.now >= settled else _SOONEST
    return fetched < settled.timestamp() and abs(store.now.timestamp() - fetched) >= pause


def revise(store: Store, name: str, content: bytes) -> None:
    """Keep what was fetched now, if anything. A file that has not changed is left alone."""
    if content and not (store.has(name) and (store.folder / name).read_bytes() == content):
        store.write(name, lambda new: new.write_bytes(content))
    mark, now = _mark(store, name), store.now.timestamp()
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.write_text(name if content else "")  # so that a file that is removed is fetched anew
    os.utime(mark, (now, now))


def _mark(store: Store, name: str) -> Path:
    return store.folder / PARTS / f"{name}.fetched"
