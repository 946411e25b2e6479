"""Runs the benchmarks, each in a process of its own so that none inherits another's memory."""

import argparse
import importlib
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from benchmarks.timing import Result

MODULES = {"advection": "advection", "filter": "serial_filter", "day": "day", "skill": "skill"}
SPEED = ["advection", "filter", "day"]


def measure(name: str) -> Result:
    """Run one benchmark."""
    result: Result = importlib.import_module(f"benchmarks.{MODULES[name]}").run()
    return result


def main() -> None:
    """Print each benchmark's figures."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", nargs="?", choices=MODULES, help="by default, all but skill")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments, results = parser.parse_args(), {}
    for name in [arguments.name] if arguments.name else SPEED:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results[name] = pool.submit(measure, name).result()
        for key, value in {} if arguments.json else results[name].items():
            print(
                f"{name}.{key}: {f'{value:.4g}' if isinstance(value, float) else value}", flush=True
            )
    if arguments.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
