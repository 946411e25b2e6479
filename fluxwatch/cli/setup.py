"""``init`` and ``check``, which come before a run."""

import shlex
import textwrap
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from fluxwatch.cli.options import AsJson, Config, date_option
from fluxwatch.cli.output import out, print_facts, print_json, print_table, progress_bars
from fluxwatch.config import load_settings
from fluxwatch.config.chemistry import REACTIVE
from fluxwatch.config.deadlines import DAY, SPIN_UP_DAYS
from fluxwatch.config.species import SpeciesSettings
from fluxwatch.errors import FluxwatchError, SettingsError

_VERDICTS = {"observations": "well", "both": "partly", "inventory": "NO"}


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    country: Annotated[
        str | None, typer.Option(metavar="ISO3", help="A country's code, such as KAZ, or its name.")
    ] = None,
    bbox: Annotated[str | None, typer.Option(metavar="W,S,E,N", help="A box in degrees.")] = None,
    region: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own polygons, in GeoJSON.")
    ] = None,
    species: Annotated[
        str, typer.Option(metavar="GASES", help="Any of ch4, co2 and the three nox,nmvoc,co.")
    ] = "ch4",
    start: Annotated[
        datetime | None, date_option(help=f"The first day; by default {SPIN_UP_DAYS + 1} days ago.")
    ] = None,
    end: Annotated[datetime | None, date_option(help="The last day; by default none.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write working settings for a country, a box or your own polygons."""
    from fluxwatch.jobs.init import box_place, country_place, file_place, initialise

    asked, known = set(species.lower().replace(",", " ").split()), SpeciesSettings.model_fields
    if not asked or asked - set(known):
        raise SettingsError(f"--species is {species!r}. Name one or more of {', '.join(known)}.")
    if asked & set(REACTIVE):  # each sets the others' lifetimes
        asked |= set(REACTIVE)
    if country is not None and bbox is None and region is None:
        place = country_place(country)
    elif bbox is not None and country is None and region is None:
        place = box_place(bbox)
    elif region is not None and country is None and bbox is None:
        place = file_place(region)
    else:
        raise SettingsError("Give one of --country, --bbox and --region.")
    first = start or datetime.now(UTC) - (SPIN_UP_DAYS + 1) * DAY
    made = initialise(
        folder, place, [gas for gas in known if gas in asked], first.date(), end and end.date()
    )
    if as_json:
        return print_json(made)
    print_facts(
        {
            "Place": " ".join([f"{made['focus']}.", *made["notes"]]),
            f"Regions ({len(made['regions'])})": textwrap.shorten(", ".join(made["regions"]), 300),
            "Domain (W, S, E, N)": made["bbox"],
            "Grid": "{} by {} cells of {:g} degrees".format(*made["cells"], made["cell_degrees"]),
            "Memory": f"about {_size(made['memory_bytes'])}",
            "First day": made["start"],
        }
    )
    for text in made["warnings"]:
        out.print(f"\n{text}", style="yellow", soft_wrap=False)
    out.print(f"\nWrote {made['config']}. Next: cd {shlex.quote(str(folder))} && fluxwatch check")
    return None


def check(
    config: Config = Path("config.toml"),
    online: Annotated[
        bool, typer.Option("--online", help="Only prove each source, with next to no traffic.")
    ] = False,
    days: Annotated[
        int | None,
        typer.Option(
            min=1, max=30, help="Days to sample; by default 3 if they must be downloaded."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the settings and inputs, and preview what a run will learn and what it will take."""
    from fluxwatch.jobs import check as job

    settings = load_settings(config)
    if online:
        return _print_probes(job.probe_sources(settings, datetime.now(UTC)), as_json)
    with progress_bars() as progress:
        preview = job.check(settings, datetime.now(UTC), days, progress)
    return (print_json if as_json else _print_preview)(preview)


def _print_probes(answers: dict[str, dict[str, Any]], as_json: bool) -> None:
    if not as_json:
        print_facts(
            {n: f"{'ok' if a['ok'] else 'FAILED'}: {a['text']}" for n, a in answers.items()}
        )
    if failed := [name for name, answer in answers.items() if not answer["ok"]]:
        error = FluxwatchError(f"These sources failed: {', '.join(failed)}.")
        error.facts = {"sources": answers}
        raise error
    if as_json:
        print_json({"sources": answers})


def _print_preview(preview: dict[str, Any]) -> None:
    focus = preview["focus"]
    label = " The inputs are synthetic." * preview["synthetic"]
    out.print(f"The settings and the first {preview['days_sampled']} day(s) can be run.{label}")
    for gas, one in preview["species"].items():
        _print_gas(gas.upper(), one, focus)
    _print_costs(preview["per_day"])
    print_table("Worth knowing", (), ([text] for text in preview["warnings"]))
    for gas, one in preview["species"].items():
        _print_verdict(gas.upper(), one["regions"], focus)
    out.print("\nNext: fluxwatch serve, or fluxwatch run")


def _print_gas(gas: str, preview: dict[str, Any], focus: str) -> None:
    from fluxwatch.products.report.sectors import title_of

    print_table(
        f"{gas}: what to expect after the spin-up, if other days are as cloudy as those",
        ("Region", "kt/yr", "Seen a day", "Stations", "Error removed", "Constrained"),
        (
            (
                name,
                f"{1e3 * one['inventory_tg_per_year']:,.1f}",
                f"{one['satellite_coverage']:.0%}",
                one["stations"],
                f"{one['error_reduction']:.0%}",
                _VERDICTS[one["decided_by"]],
            )
            for name, one in preview["regions"].items()
        ),
    )
    sectors = sorted(preview["sectors_tg_per_year"].items(), key=lambda pair: -pair[1])
    rows = ((title_of(name), f"{1e3 * total:,.1f}", name) for name, total in sectors)
    print_table(f"{gas}: the inventory of {focus}", ("Sector", "kt/yr", "In the files"), rows)


def _print_verdict(gas: str, regions: dict[str, Any], focus: str) -> None:
    if not regions[focus]["constrained"]:
        out.print(
            f"\nThe {gas} total of {focus} cannot be constrained with these observations: its "
            "estimate will mostly repeat the inventory. Stations, or a clearer season, may "
            "help.",
            style="bold yellow",
        )
    elif weak := sum(not one["constrained"] for one in regions.values()):
        out.print(
            f"\n{weak} region(s) cannot be constrained for {gas}, and will mostly repeat the "
            "inventory."
        )


def _print_costs(cost: dict[str, float]) -> None:
    yearly = cost["state_bytes"] + 365 * (cost["products_bytes"] + cost["kept_bytes"])
    size = {name.removesuffix("_bytes"): _size(value) for name, value in cost.items()}
    verdict = ", so it WILL NOT FIT" * (yearly > cost["free_bytes"])
    out.print("\nWhat a day takes on this machine", style="bold")
    print_facts(
        {
            "Time": f"{cost['seconds']:,.1f} s"
            + ", besides downloading" * bool(cost["kept_bytes"]),
            "Memory": f"{size['memory']} of {size['machine_memory']}",
            "Download": f"{size['download']}, of which {size['kept']} are kept",
            "Products": size["products"],
            "Disk for a year": f"{_size(yearly)}, with {size['state']} of checkpoints and archive; "
            f"{size['free']} are free{verdict}",
        }
    )


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
