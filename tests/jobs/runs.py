"""Running the cycle and reading what it published."""

import subprocess
import sys
from datetime import timedelta

import pandas as pd
import xarray as xr

from fluxwatch.jobs.cycle import run_cycle
from fluxwatch.products.folders import sha256
from fluxwatch.products.manifest import read_facts


def run(settings, days):
    """Run up to the given day, counted from one, and return the newest product's folder."""
    run_cycle(settings, settings.start + timedelta(days - 1))
    return (settings.output.products / "latest").resolve()


def command(*arguments, **options):
    words = [sys.executable, "-m", "fluxwatch", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


def checksums(folder):
    return {
        str(path.relative_to(folder)): sha256(path) for path in folder.rglob("*") if path.is_file()
    }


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
