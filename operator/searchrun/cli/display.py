"""What the commands print. Results go to stdout; progress goes to stderr."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from searchrun.api.genes import Domain, Genes, Range
from searchrun.api.objectives import FLASH_BYTES, OPERATIONS, RAM_BYTES
from searchrun.api.problems import ALL_TRIALS_FAILED
from searchrun.api.results import Prepared
from searchrun.api.spec import Search, Spec
from searchrun.api.status import Baseline, FrontMember, Status
from searchrun.client.trials import TrialRow
from searchrun.engine.ledger import Ledger
from searchrun.local.runner import trainer_log
from searchrun.report.verdict import better_baseline, describe_ensemble

if TYPE_CHECKING:  # SciPy is slow to import
    from searchrun.client.compare import Comparison

_MOST_LOG_LINES = 30


def follow(statuses: Iterable[Status]) -> Status:
    """Show a run's progress: a live line on a terminal, and a line for each generation."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    shown, has_shown_trouble = Status(), False
    with console.status("Starting") as live:
        for status in statuses:
            if status.data and not shown.data:
                console.print(status.data, *_left_out(status.left_out), sep="\n")
            moved = (status.phase, status.progress) != (shown.phase, shown.progress)
            if moved and not status.ended:
                console.print(_describe(status))
            if status.reason and not status.ended and not has_shown_trouble:
                console.print(f"Trying again after {status.reason}")
                has_shown_trouble = True
            live.update(Text(_describe(status)))
            shown = status
    return shown


def print_failure(status: Status, ledger: Ledger) -> None:
    """With the end of the output of the trial that the reason quotes."""
    problem = ledger.first_failure()
    if problem and (status.reason or "").startswith(ALL_TRIALS_FAILED):
        output = problem.log.splitlines()[:-1]  # the last line is the reason
        print(*output[-_MOST_LOG_LINES:], sep="\n", file=sys.stderr)
        print(
            f"Failed trials: {ledger.tally.failed}. All output is in {trainer_log(ledger)}",
            file=sys.stderr,
        )
    print(f"error: {status.reason}", file=sys.stderr)


def _left_out(lines: Sequence[str] | None) -> list[str]:
    return [f"Left out: {line}" for line in lines or ()]


def _describe(status: Status) -> str:
    parts: list[str] = [status.phase]
    if status.progress and status.trials:
        progress, trials = status.progress, status.trials
        parts.append(f"generation {progress.generation}/{progress.generations}")
        parts.append(f"trials: {trials.succeeded} done, {trials.running} running")
        parts += [f"{trials.failed} failed"] if trials.failed else []
    if best := status.best:
        size = f" with {best.parameters:,} parameters" if best.parameters else ""
        parts.append(f"best {best.validation_error:.4g}{size}")
    return " | ".join(parts)


def print_front(status: Status, search: Search) -> None:
    genes = _varying([member.genes for member in status.front if member.genes])
    rows = [
        {"id": member.id} | _sizes(member, search) | _front_cells(member, genes, status)
        for member in status.front
    ]
    for baseline in status.baselines:
        row = {"id": f"baseline: {baseline.name}"} | _sizes(baseline, search)
        rows.append(row | _errors(baseline, status))
    print(f"Front on {status.data}")
    print_rows(rows)
    for model in status.front:
        if model.members:
            print(f"{model.id} = {describe_ensemble(model.members)}")
    for line in _left_out(status.left_out):
        print(line)
    if status.reason:
        print(status.reason)
    if status.trials and status.trials.failed:
        print(f"Failed trials: {status.trials.failed}")
    if beaten := status.best and better_baseline(status, status.best.validation_error):
        print(beaten.sentence.replace("this model", "the best model"))
    print(f"Report: {status.report}")


def _sizes(model: FrontMember | Baseline, search: Search) -> dict[str, object]:
    sizes: dict[str, object] = {"parameters": model.parameters}
    if search.is_for_device and model.footprint:
        sizes |= model.footprint.counts
    return sizes


def _front_cells(member: FrontMember, genes: Sequence[str], status: Status) -> dict[str, object]:
    cells = {} if status.metric in (member.objectives or {}) else _errors(member, status)
    cells |= member.objectives or {}
    if member.objectives and member.parameters is None:  # a custom trainer may stop by itself
        cells["epochs run" if "epochs" in (*cells, *genes) else "epochs"] = member.epochs
    return cells | {name: member.genes.get(name) for name in genes}


def _errors(model: FrontMember | Baseline, status: Status) -> dict[str, object]:
    return {
        f"validation {status.metric}": model.validation_error,
        f"test {status.metric}": model.test_error,
        "95% interval": model.test_interval and "{:.4g} to {:.4g}".format(*model.test_interval),
        **{
            title: score
            for title, score in model.further_scores.items()
            if title.lower() != status.metric
        },
    }


def print_prepared(spec: Spec, prepared: Prepared) -> None:
    space = spec.space(prepared.shape)
    baselines = ", ".join(f"{b.name} {b.validation_error:.4g}" for b in prepared.baselines)
    facts = prepared.details | {
        f"Baselines' validation {spec.task.metric}": baselines,
        "Genes": "; ".join(f"{name} {_values(values)}" for name, values in space.items()),
        "Fingerprint": prepared.data,
    }
    lines = [f"{name}: {fact}" for name, fact in facts.items() if fact]
    print(prepared.description, *_left_out(prepared.left_out), *lines, sep="\n")


def _values(domain: Domain) -> str:
    if isinstance(domain, Range):
        return f"{domain.min:g} to {domain.max:g}"
    return f"{domain[0]} to {domain[-1]}" if len(domain) > 6 else ", ".join(map(str, domain))


def print_comparison(comparison: "Comparison", output: str) -> None:
    if output == "json":
        print(comparison.model_dump_json(indent=2))
        return
    print(f"The best model's {comparison.measure}")
    print_rows([dict(group) for group in comparison.groups])
    print()
    if not comparison.tests:
        print("A test needs two groups of several runs, such as 'cnn-*' 'mlp-*'.")
    print_rows([{"test": t.name, "of": " | ".join(t.groups), "p": t.p} for t in comparison.tests])


def print_trials(trials: Sequence[TrialRow], output: str) -> None:
    if output == "json":
        print(json.dumps([trial.model_dump() for trial in trials], indent=2))
        return
    all_genes = [trial.genes for trial in trials]
    genes = _keys(all_genes) if output == "csv" else _varying(all_genes)
    objectives = _keys([trial.objectives for trial in trials])
    columns = ["id", "generation", *genes]
    columns += ["mode", "epochs", "seconds", "parameters", "validationError", *objectives]
    columns += ["estimatedError", "score", "reused", "failure"]
    rows = [_trial_cells(trial, genes, objectives) for trial in trials]
    if any(trial.flash_bytes for trial in trials):
        columns += [FLASH_BYTES, RAM_BYTES, OPERATIONS]
        for row, trial in zip(rows, trials, strict=True):
            row += [trial.flash_bytes, trial.ram_bytes, trial.operations]
    if output == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([columns, *(map(_as_text, row) for row in rows)])
    else:
        _print_table(columns, rows)


def _trial_cells(trial: TrialRow, genes: Sequence[str], objectives: Sequence[str]) -> list[object]:
    return [
        *(trial.id, trial.generation),
        *map(trial.genes.get, genes),
        *(trial.mode, trial.epochs, trial.seconds, trial.parameters, trial.validation_error),
        *map(trial.objectives.get, objectives),
        *(trial.estimated_error, trial.score, trial.reused, trial.failure),
    ]


def _as_text(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads it."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def _keys(rows: Sequence[Mapping[str, object]]) -> list[str]:
    """Those that have a value in any row, in the order in which they first do."""
    keys: dict[str, None] = {}
    for row in rows:
        keys |= {key: None for key, value in row.items() if value is not None}
    return list(keys)


def _varying(candidates: Sequence[Genes]) -> list[str]:
    """The genes in which the candidates differ; all of them for a single candidate."""
    names = _keys(candidates)
    return [name for name in names if len({genes.get(name) for genes in candidates}) > 1] or names


def print_rows(rows: Sequence[Mapping[str, object]]) -> None:
    """Without the columns that are empty throughout."""
    if columns := _keys(rows):
        _print_table(columns, [[row.get(column) for column in columns] for row in rows])


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    # As wide as it needs: a terminal wraps a long line, but would not give back cut digits.
    Console(width=10_000, markup=False, highlight=False).print(table)


def _cell(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return "" if value is None else str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e9 else f"{value:.4g}"
    return str(value)
