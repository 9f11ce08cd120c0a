"""What the commands print. Results go to stdout; progress goes to stderr."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from searchrun.api.status import Status


def follow(statuses: Iterable[Status]) -> Status:
    """Show a run's progress: a live line on a terminal, and a line for each generation."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    shown = Status()
    with console.status("Starting") as live:
        for status in statuses:
            if status.data and not shown.data:
                console.print(status.data)
            if (status.phase, status.progress) != (
                shown.phase,
                shown.progress,
            ) and not status.ended:
                console.print(_describe(status))
            live.update(Text(_describe(shown := status)))
    return shown


def _describe(status: Status) -> str:
    parts: list[str] = [status.phase]
    if status.progress and status.trials:
        progress, trials = status.progress, status.trials
        parts.append(f"generation {progress.generation}/{progress.generations}")
        parts.append(f"trials: {trials.succeeded} done, {trials.running} running")
        parts += [f"{trials.failed} failed"] if trials.failed else []
    if best := status.best:
        parts.append(f"best {best.validation_error:.2f} with {best.parameters:,} parameters")
    return " | ".join(parts)


def print_front(status: Status) -> None:
    genes = _varying([member.genes for member in status.front])
    errors = [f"validation {status.metric}", f"test {status.metric}"]
    rows: list[list[object]] = [
        [m.id, m.parameters, m.validation_error, m.test_error, *map(m.genes.get, genes)]
        for m in status.front
    ]
    rows += [
        [f"baseline: {b.name}", None, b.validation_error, b.test_error] for b in status.baselines
    ]
    print(f"Front on {status.data}")
    _print_table(["id", "parameters", *errors, *genes], rows)
    if status.reason:
        print(status.reason)
    if status.trials and status.trials.failed:
        print(f"Failed trials: {status.trials.failed}")
    if status.best:
        print(f"Best model: {status.best.model}")


def print_trials(trials: list[dict[str, Any]], output: str) -> None:
    if output == "json":
        print(json.dumps(trials, indent=2))
        return
    all_genes = [trial["genes"] for trial in trials]
    genes = list(all_genes[0]) if output == "csv" and trials else _varying(all_genes)
    columns = ["id", "generation", *genes, "mode", "epochs", "seconds", "parameters"]
    columns += ["validationError", "estimatedError", "score", "reused", "failure"]
    rows = [[(trial | trial["genes"])[column] for column in columns] for trial in trials]
    if output == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([columns, *rows])
    else:
        _print_table(columns, rows)


def _varying(candidates: Sequence[dict[str, Any]]) -> list[str]:
    """The genes in which the candidates differ; all of them for a single candidate."""
    names = list(candidates[0]) if candidates else []
    return [name for name in names if len({genes[name] for genes in candidates}) > 1] or names


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    # As wide as it needs: a terminal wraps a long line, but would not give back cut digits.
    Console(width=10_000, markup=False, highlight=False).print(table)


def _cell(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return "yes" if value else ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)
