"""What commands show: results on standard output, progress and warnings on standard error."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import structlog
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

# Without markup, names from users' files stay text.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def log_to_terminal() -> None:
    """Print the jobs' warnings above any progress bar."""

    def show(_: object, level: str, event: Mapping[str, Any]) -> Any:
        if level not in ("debug", "info"):
            day = [f"{event['day']}:"] if event.get("day") else []
            err.print(*day, event["event"], style="yellow")
        raise structlog.DropEvent

    structlog.configure(processors=[show])


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function that moves the bar of a title to so many steps done, of so many."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, TimeRemainingColumn(elapsed_when_finished=True), console=err) as bars:
        task_of = cache(bars.add_task)
        yield lambda title, done, due: bars.update(
            task_of(title), completed=done, total=due, visible=due > 0
        )


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Do the same for a single bar of days."""
    with progress_bars() as move:
        yield partial(move, f"{title}, days")


def print_json(result: Mapping[str, object]) -> None:
    """Print one JSON object."""
    print(json.dumps(result, default=str, allow_nan=False))


def print_facts(facts: Mapping[str, object]) -> None:
    """Print names beside values, indenting what is nested."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")

    def add(rows: Mapping[str, object], indent: str) -> None:
        for name, value in rows.items():
            nested = isinstance(value, Mapping) and value
            table.add_row(indent + name, "" if nested else _text(value))
            if isinstance(value, Mapping):
                add(value, indent + "  ")

    add(facts, "")
    out.print(table, soft_wrap=False)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under a title, unless there are none."""
    table = Table(box=None, pad_edge=False, show_header=bool(columns), header_style="underline")
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    if table.rows:
        out.print(f"\n{title}", style="bold")
        out.print(table, soft_wrap=False)


def _text(value: object) -> str:
    if value is None or value in ([], {}):
        return "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return f"{value:.7g}" if isinstance(value, float) else str(value)
