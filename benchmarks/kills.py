"""SIGKILL at random moments, in every stage, and then a comparison with an unbroken run.

A round runs ten days without two orbits and then, when they come, the replay. Products go to a
folder and a webhook. Each kill hits the supervisor or any one of its descendants.
"""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmarks.rig import QUICK, Daemon, checksums, eventually, rewrite, serving, webhook
from benchmarks.timing import Result
from fluxwatch.jobs.demo import write_demo
from fluxwatch.jobs.order import STAGES
from fluxwatch.products.published import checked_files
from fluxwatch.synthetic.world import World

KILLS, DAYS = 200, 10
_PER_PHASE = 25
_DONE = "last_success_timestamp_seconds"
_LONGEST = {"acquire": 2.0, "publish": 0.4}  # s, about what a stage takes; the others are short
_TABLES = "days (day, checkpoint, replayable, summary)", "inputs", "products", "outbox", "headline"


def stored(folder: Path) -> dict[str, object]:
    """Return all that a run has stored, but for timings and the count of its failures."""
    parts = "products", "share", "state/checkpoints", "state/archive"
    found: dict[str, object] = {part: checksums(folder / part) for part in parts}
    with closing(sqlite3.connect(folder / "state/ledger.sqlite")) as ledger:
        for table in _TABLES:
            name, _, columns = table.partition(" ")
            found[name] = sorted(ledger.execute(f"SELECT {columns[1:-1] or '*'} FROM {name}"))
    return found | {"latest": (folder / "products/latest").readlink()}


def play(demo: Path, folder: Path, days: int, kills: int, seed: int) -> tuple[Counter[str], Result]:
    """Play a round with up to so many kills in each phase; return their stages, and the result."""
    rng, hits, half_published = random.Random(seed), Counter[str](), 0
    shutil.copytree(demo, folder)
    late = sorted((folder / "inputs/tropomi").iterdir())[1:3]
    for orbit in late:
        orbit.rename(folder / orbit.name)
    (folder / "secret").write_text("not a real secret")
    with webhook() as hook:
        changes = {
            "end": f"2024-06-{days:02d}",
            "delivery.share": {"kind": "folder", "path": "share"},
            "delivery.hook": {"kind": "webhook", "url": hook.url, "secret": {"file": "secret"}},
        }
        rewrite(folder / "config.toml", (demo / "config.toml").read_text(), QUICK | changes)
        for arrivals in ([], late):
            for orbit in arrivals:
                (folder / orbit.name).rename(orbit)
            for _ in range(kills):
                with serving(folder) as daemon:
                    stage = _kill(daemon, rng)
                visible = [*folder.glob("products/2*/v*"), *folder.glob("share/2*/v*")]
                half_published += sum(checked_files(one) is None for one in visible)
                if stage is None:
                    break
                hits[stage] += 1
            command = [sys.executable, "-m", "fluxwatch", "run"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
    told = {(h["webhook-id"], json.loads(body)["data"]["product"]) for h, body in hook.messages}
    return hits, stored(folder) | {"told": told, "half_published": half_published}


def _kill(daemon: Daemon, rng: random.Random) -> str | None:
    """Kill something soon after a stage begins; return that stage, or None if all is done."""
    aim, stage = rng.choice(STAGES), ""
    parent, finished = psutil.Process(daemon.process.pid), daemon.metric(_DONE, task="cycle")

    def is_time() -> bool:
        nonlocal stage
        text = daemon.get("/metrics").text
        stage = next((one for one in STAGES if f'running{{stage="{one}"}} 1.0' in text), "")
        if aim == "deliver" and any(name.startswith("deliver") for name in _open_files(parent)):
            stage = aim
        is_over = not stage and daemon.metric(_DONE, task="cycle") != finished
        # A replay's or a restart's pass may never reach the stage aimed at.
        return stage == aim or is_over or len(daemon.logged("complete")) > 1

    eventually(is_time)
    if not stage:
        return None
    time.sleep(rng.uniform(0, _LONGEST.get(stage, 0.1)))
    family = parent.children(recursive=True)
    victim = rng.choice([parent, *family]) if rng.random() < 0.5 else parent
    with suppress(psutil.NoSuchProcess):
        victim.kill()
    # The supervisor meets the death of a child before it is killed in its turn.
    time.sleep(0 if victim == parent else rng.uniform(0, 0.5))
    parent.kill()
    eventually(lambda: not any(map(_is_alive, family)), 10)  # or else there is an orphan
    return stage


def _open_files(parent: psutil.Process) -> list[str]:
    """Name the files that the supervisor's children hold; a lock tells a child's job."""
    names = []
    for child in parent.children():
        with suppress(psutil.Error):
            names += [Path(file.path).name for file in child.open_files()]
    return names


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


def run() -> Result:
    """Play rounds until there have been enough kills."""
    with tempfile.TemporaryDirectory() as name:
        root, hits, rounds, differing = Path(name), Counter[str](), 0, list[str]()
        demo = write_demo(root / "demo", World(100), DAYS).parent
        _, unbroken = play(demo, root / "unbroken", DAYS, kills=0, seed=0)
        while hits.total() < KILLS:
            rounds += 1
            stages, result = play(demo, root / str(rounds), DAYS, _PER_PHASE, seed=rounds)
            hits += stages
            differing += [f"{rounds}: {key}" for key in unbroken if result[key] != unbroken[key]]
    return {
        "kills": hits.total(),
        "by_stage": dict(hits),
        "rounds": rounds,
        "parts_that_differ": differing,
    }
