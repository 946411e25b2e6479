"""``demo`` and ``experiment``, which test the filter."""

from collections import defaultdict
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fluxwatch.cli.options import AsJson, Config
from fluxwatch.cli.output import (
    out,
    print_facts,
    print_json,
    print_table,
    progress_bar,
    progress_bars,
)
from fluxwatch.cli.running import print_run, run_pass
from fluxwatch.config import load_settings
from fluxwatch.config.deadlines import SPIN_UP_DAYS

if TYPE_CHECKING:
    from fluxwatch.jobs.score import Score


class Case(StrEnum):
    """The demo's synthetic worlds."""

    METHANE = "methane"
    CARBON = "carbon"
    OZONE = "ozone"


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder.")] = Path("demo"),
    case: Annotated[Case, typer.Option(help="Which world.")] = Case.METHANE,
    days: Annotated[
        int | None,
        typer.Option(min=1, help="Days to publish, spin-up included: 30, or of ozone 16."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Which draw of the world.")] = 0,
    no_run: Annotated[bool, typer.Option("--no-run", help="Only write the files.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a synthetic world in the real file formats, run it, and score it against its truth."""
    from fluxwatch.jobs.demo import WORLDS, score_demo, write_demo

    world, days = WORLDS[case](seed), days or (16 if case is Case.OZONE else 30)
    with progress_bar("Writing synthetic inputs") as progress:
        config = write_demo(folder, world, days, progress)
    settings = load_settings(config)
    ran = {} if no_run else run_pass(settings)
    scores = {} if no_run else score_demo(settings, world)
    if as_json:
        about = {"case": case, "synthetic": True, "config": config, "days": days, "seed": seed}
        species = {gas: _as_json(scores.get(gas)) for gas in settings.species.gases}
        return print_json({**about, **ran, "species": species})
    if no_run:
        return out.print(f"The synthetic inputs are ready. Next: fluxwatch run -c {config}")
    print_run(ran)
    if not scores:
        out.print(f"\nThe inputs are synthetic. Scores need more than {SPIN_UP_DAYS} days.")
    for gas, score in scores.items():
        out.print(f"\n{gas.upper()} against the synthetic truth, from day {SPIN_UP_DAYS + 1}:")
        others = f"truth {score.true_total:.2f}, inventory {score.prior_total:.2f}"
        print_facts(
            {
                "Total in Tg a year": f"{score.posterior_total:.2f} ({others})",
                "Bias of the total": f"{score.total_bias:+.1%}",
                "Error removed, by region": f"{score.region_error_reduction:.0%}",
                "Error removed, by cell": f"{score.cell_error_reduction:.0%}",
                "Regions inside their 90 % interval": f"{score.coverage_90:.0%}",
            }
        )
    return None


def experiment(
    config: Config = Path("config.toml"),
    days: Annotated[int, typer.Option(min=2, help="Days to run, spin-up included.")] = 20,
    only: Annotated[
        str, typer.Option(metavar="NAMES", help="Some experiments, such as control,boundary.")
    ] = "",
    recipe: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Other settings, whose method is run beside these."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Test the filter on your own inputs: against a made-up truth, or of ozone against stations."""
    from fluxwatch.jobs.experiment.comparisons import run_comparisons
    from fluxwatch.jobs.experiment.twins import run_experiments

    settings, names = load_settings(config), only.replace(",", " ").split()
    recipes = {path.name: load_settings(path) for path in recipe or ()}
    with progress_bars() as progress:
        if compares := settings.species.react and not names:
            made = run_comparisons(settings, recipes, days, datetime.now(UTC), progress)
        else:
            made = run_experiments(settings, recipes, names, days, datetime.now(UTC), progress)
    if as_json:
        return print_json(made)
    if compares:
        _print_comparisons(made["results"])
    keys = "region_error_reduction", "coverage_90", "total_bias"
    for gas in () if compares else settings.species.long_lived:
        print_table(
            f"{gas.upper()} against the synthetic truth",
            ("Experiment", "Method", "Error removed", "Covered", "Bias"),
            (
                (row["experiment"], row["method"], *(f"{row[key] or 0:.1%}" for key in keys))
                for row in made["results"]
                if row["species"] == gas
            ),
        )
    return out.print(f"\nReport: {made['report']}\nTable: {made['table']}")


def _print_comparisons(results: list[dict[str, Any]]) -> None:
    runs, biases = list(dict.fromkeys(row["run"] for row in results)), defaultdict(list)
    for row in results:
        biases[row["method"], row["species"].upper(), row["observations"]].append(row["bias"])
    rows = ((*key, *(f"{bias:+.3g}" for bias in own)) for key, own in biases.items())
    print_table("Observed minus modelled, in ppb", ("Method", "Gas", "Seen by", *runs), rows)


def _as_json(score: Score | None) -> dict[str, object]:
    return {
        "error_reduction": {
            "cell": score and score.cell_error_reduction,
            "region": score and score.region_error_reduction,
        },
        "coverage_90": score and score.coverage_90,
        "total_bias": score and score.total_bias,
    }
