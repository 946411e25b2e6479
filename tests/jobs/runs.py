"""Running the cycle and reading what it published."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pandas as pd
import xarray as xr

from fluxwatch.jobs.cycle import run_cycle
from fluxwatch.jobs.order import Order
from fluxwatch.jobs.reader import Reader
from fluxwatch.products.published import read_facts
from fluxwatch.synthetic.world import START

READER = Reader()  # shared, since starting one takes longer than most tests
LONG_AFTER = datetime(2026, 1, 1, tzinfo=UTC)


def day(number):
    """Return one of the demo's days, counted from one."""
    return START + timedelta(number - 1)


def cycle(settings, now=LONG_AFTER, **order):
    """Run the cycle in this process, and return what it waits for."""
    return run_cycle(settings, Order(now, **order), READER)


def versions(settings):
    """List what is published, such as ``01/v2 final``."""
    return [
        f"{path.parent.name[-2:]}/{path.name} {read_facts(path)['status']}"
        for path in sorted(settings.output.products.glob("2*/v*"))
    ]


def run(settings, days):
    """Run up to the given day, counted from one, and return the newest product's folder."""
    cycle(settings, until=settings.start + timedelta(days - 1))
    return (settings.output.products / "latest").resolve()


def command(*arguments, **options):
    words = [sys.executable, "-m", "fluxwatch", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


def notes(product):
    return {note["code"]: note["text"] for note in read_facts(product)["notes"]}


def table(product):
    return pd.read_csv(product / "totals.csv").set_index(["region", "sector"])


def dataset(product, name):
    return xr.load_dataset(product / f"{name}.nc")


def cf_findings(path, report):
    """Return what the CF checker objects to, which is empty if the file passes."""
    words = [f"{sys.prefix}/bin/compliance-checker", "-t", "cf:1.8", "-o", report, path]
    passed = subprocess.run(words, capture_output=True, check=False).returncode == 0
    return "" if passed else report.read_text()
