"""Delivery to a folder."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fluxwatch.adapters.delivery import Receiver, is_there
from fluxwatch.config.delivery import FolderTarget
from fluxwatch.products.folders import replacing, staged
from fluxwatch.products.published import COLLECTION, MANIFEST


@contextmanager
def connect(target: FolderTarget) -> Iterator[Receiver]:
    """Open the folder. Only its last part is made: the rest may be a share that is down."""
    target.path.mkdir(exist_ok=True)
    yield _Folder(target.path)


@dataclass(frozen=True)
class _Folder:
    root: Path

    def send(self, name: str, files: Sequence[Path]) -> None:
        theirs = self.root / name / MANIFEST
        if not is_there(name, theirs.read_bytes() if theirs.exists() else None, files[-1]):
            with staged(self.root / name) as folder:
                for path in files:
                    shutil.copyfile(path, folder / path.name)

    def put_index(self, text: str) -> None:
        with replacing(self.root / COLLECTION) as new:
            new.write_text(text)
