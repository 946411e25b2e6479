"""Point the settings that ``init`` wrote at full-size stand-ins, and serve those until Ctrl-C."""

import signal
import sys
import tempfile
from pathlib import Path

from tests.stand_ins.server import listening
from tests.stand_ins.services import Services, pointed_at

with (
    tempfile.TemporaryDirectory() as folder,
    listening(Services(Path(folder), is_full_size=True)) as server,
):
    for config in map(Path, sys.argv[1:]):
        config.write_text(pointed_at(config.read_text(), server.url))
    print(f"Serving made-up data on {server.url}", flush=True)
    signal.pause()
