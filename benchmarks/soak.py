"""A synthetic year under the real supervisor, woken once a day by an injected clock.

Files reach the input folders after realistic delays and are cleared out after three weeks. One
orbit in twelve is late, and one in forty first comes cut. The service and its target have outages.
"""

import random
import re
import shutil
import tempfile
import time
from collections import defaultdict
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import structlog

from benchmarks.rig import checksums, rewrite
from benchmarks.timing import Result
from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY, days_from
from fluxwatch.jobs.demo import write_demo
from fluxwatch.jobs.domain import Domain
from fluxwatch.products.emissions import read_members
from fluxwatch.products.estimate import interval_90
from fluxwatch.products.published import read_facts
from fluxwatch.service.clock import Clock
from fluxwatch.service.supervisor import Supervisor
from fluxwatch.state.ledger import open_ledger
from fluxwatch.synthetic.twin import true_flux
from fluxwatch.synthetic.world import START, World

DAYS, SEED = 365, 6
_SMALL = {"domain.cell_degrees": 0.5, "delivery.share": {"kind": "folder", "path": "mount/share"}}
_DELAYS = {"weather": 2, "boundary": 2, "stations": 1, "tropomi": 3}  # days
_KEPT = 21  # days, for which a file stays in the input folders

#: What happens to the input folders on each day: a file, and how many of its bytes come.
Post = dict[date, list[tuple[Path, int | None]]]


def _post(inputs: Path, rng: random.Random) -> Post:
    post: Post = defaultdict(list)
    for part, delay in _DELAYS.items():
        for path in sorted((inputs / part).iterdir()):
            day = date.fromisoformat(re.findall(r"202\d-?\d\d-?\d\d", path.name)[0])
            arrival, luck = day + delay * DAY, rng.random() if part == "tropomi" else 1
            if luck < 1 / 40:
                post[arrival].append((path, 5000))
            if luck < 1 / 40 + 1 / 12:
                arrival += rng.randint(3, 12) * DAY
            post[arrival].append((path, None))
            post[arrival + _KEPT * DAY].append((path, 0))
    return post


def _outages(days: list[date], rng: random.Random, count: int) -> set[date]:
    firsts = rng.sample(days[10:-20], count)
    return {first + n * DAY for first in firsts for n in range(rng.randint(2, 6))}


def _size(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _wake(supervisor: Supervisor, seen: list[dict[str, Any]]) -> dict[str, float]:
    """Wake it once, and measure what that takes."""
    me, started, peak = psutil.Process(), time.perf_counter(), 0
    seen.clear()
    supervisor.wake()
    while not supervisor.is_idle:
        supervisor.step(0.1)
        try:
            peak = max(peak, sum(one.memory_info().rss for one in me.children(recursive=True)))
        except psutil.NoSuchProcess:
            continue
    return {
        "seconds": time.perf_counter() - started,
        "days_run": sum("complete" in line for line in seen),
        "supervisor_mb": me.memory_info().rss / 1e6,
        "children_mb": peak / 1e6,
    }


def soak(demo: Path, folder: Path, world: World, days: int) -> Result:
    """Play the year from a demo folder's inputs."""
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    rng, year = random.Random(world.seed), days_from(START, START + (days - 1) * DAY)
    post, mount = _post(demo / "inputs", rng), folder / "mount"
    down, unmounted = _outages(year, rng, days // 45), _outages(year, rng, days // 90)
    shutil.copytree(
        demo / "inputs",
        folder / "inputs",
        ignore=lambda at, names: names * (Path(at).name in _DELAYS),
    )
    mount.mkdir()
    changes = _SMALL | {"service.retry_seconds": 3600}
    settings = rewrite(folder / "config.toml", (demo / "config.toml").read_text(), changes)

    now, wakes = [0.0], {}
    seen: list[dict[str, Any]] = []
    clock = Clock(wall=lambda: now[0], steady=lambda: now[0])
    with Supervisor(settings, clock, listener=seen.append) as supervisor:
        for today in days_from(START, year[-1] + 16 * DAY):
            for path, size in post[today]:
                place = folder / path.relative_to(demo)
                if size == 0:
                    place.unlink()
                elif size:
                    place.write_bytes(path.read_bytes()[:size])
                else:
                    shutil.copy2(path, place)
            if today not in down and today >= START + _DELAYS["boundary"] * DAY:
                now[0] = datetime(today.year, today.month, today.day, 6, tzinfo=UTC).timestamp()
                away = mount.rename(folder / "away") if today in unmounted else mount
                wakes[today] = _wake(supervisor, seen) | {"state_mb": _size(folder / "state")}
                away.rename(mount)

    def month(first: int) -> dict[str, float]:
        chosen = [wakes[day] for day in year[first:][:30] if day in wakes]
        ordinary = [one for one in chosen if one["days_run"] == 1]
        medians = {key: float(np.median([one[key] for one in ordinary])) for key in chosen[0]}
        del medians["days_run"]
        return {key: round(value, 1) for key, value in medians.items()}

    result: Result = {"service_down_days": len(down), "target_down_days": len(unmounted)}
    result |= {"days_run_again": sum(one["days_run"] for one in wakes.values()) - days}
    result |= {"second_month": month(30), "last_month": month(-30)}
    result |= {"most_state_mb": max(one["state_mb"] for one in wakes.values())}
    return result | _outcome(settings, world, year, demo)


def _outcome(settings: Settings, world: World, year: list[date], demo: Path) -> Result:
    root = settings.output.products
    with open_ledger(settings.output.state) as ledger:
        newest, incidents = ledger.products.newest(), ledger.history.incidents()
        used = {Path(use.origin).name for use in ledger.days.uses(START) if use.fate == "used"}
    mine, theirs = checksums(root), checksums(root.parent / "mount/share")
    folders = [root / one.name for one in newest.values()]
    return {
        "days_missed": len(set(year) - newest.keys()),
        "days_not_final": sum(one.status != "final" for one in newest.values()),
        "orbits_missed": len({path.name for path in (demo / "inputs/tropomi").iterdir()} - used),
        "files_undelivered": len(mine.items() - theirs.items()),
        "versions_a_day": len(list(root.glob("2*/v*"))) / len(year),
        "days_with_a_false_alert": sum(bool(read_facts(one)["alerts"]) for one in folders),
        "incidents": {f"{one.stage}/{one.fault}": one.times for one in incidents},
        **{
            f"skill_in_month_{number + 1}": _honesty(settings, world, folders[first:][:30])
            for number, first in enumerate(range(len(folders) % 30, len(folders), 30))
        },
    }


def _honesty(settings: Settings, world: World, folders: list[Path]) -> dict[str, float]:
    """Compare spread with error: in the regions' daily totals, and at the withheld sites."""
    domain = Domain(settings)
    regions = np.stack(list(domain.regions.areas.values())[1:])
    truth = np.einsum("ryx,yx->r", regions, true_flux(world, "ch4", domain.grid))
    estimates = (read_members(folder / "members.nc", "ch4") for folder in folders)
    totals = np.stack(
        [np.einsum("ryx,yxm->rm", regions, one.sources.flux(one.factors)) for one in estimates]
    )
    (lower, upper), error = interval_90(totals), totals.mean(axis=-1) - truth
    withheld = [read_facts(folder)["fit"]["ch4"]["withheld"] for folder in folders]
    claimed, found = ([day[key] for day in withheld] for key in ("expected_error", "error"))
    scores = {
        "region_spread_over_error": np.linalg.norm(totals.std(axis=-1, ddof=1))
        / np.linalg.norm(error),
        "coverage_90": np.mean((lower <= truth) & (truth <= upper)),
        "withheld_spread_over_error": np.linalg.norm(claimed) / np.linalg.norm(found),
    }
    return {key: round(float(value), 2) for key, value in scores.items()}


def run() -> Result:
    """Write the year's inputs, and play it."""
    with tempfile.TemporaryDirectory() as name:
        demo = write_demo(Path(name, "demo"), World(SEED), DAYS).parent
        return soak(demo, Path(name, "run"), World(SEED), DAYS)
