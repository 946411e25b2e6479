"""Runs the benchmarks and prints their figures."""

import argparse
import importlib
import json

QUICK = (
    "day",
    "carbon_day",
    "advection",
    "filter",
    "chemistry",
    "inflation",
    "service",
    "table",
    "report",
)
SLOW = "skill", "carbon", "ozone", "ozone_day", "spread", "preview", "alerts", "kills", "soak"


def main() -> None:
    """Print each benchmark's figures."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", nargs="?", choices=QUICK + SLOW, help=f"by default {QUICK}")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments, results = parser.parse_args(), {}
    for name in [arguments.name] if arguments.name else QUICK:
        module = "serial_filter" if name == "filter" else name
        results[name] = importlib.import_module(f"benchmarks.{module}").run()
        for key, value in {} if arguments.json else results[name].items():
            text = f"{value:.4g}" if isinstance(value, float) else value
            print(f"{name}.{key}: {text}", flush=True)
    if arguments.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
