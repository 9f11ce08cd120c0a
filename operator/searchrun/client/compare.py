"""Groups of runs side by side, with the forecasting paper's tests."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import chain, combinations
from statistics import mean, median, stdev
from typing import NamedTuple

from scipy.stats import kruskal, mannwhitneyu, wilcoxon
from statsmodels.stats.multitest import multipletests

from searchrun.api.base import Schema, UserError
from searchrun.api.records import RunRecords
from searchrun.api.status import FrontMember


class SeededError(NamedTuple):
    seed: int
    error: float


class SignificanceTest(Schema):
    groups: tuple[str, ...]
    name: str
    p: float
    """For a pair, corrected by Holm's method for the number of pairs."""


class GroupSummary(Schema):
    """Of its runs' best models."""

    group: str
    runs: int
    mean: float
    deviation: float | None
    median: float
    parameters: int | None
    seconds: float
    """With `parameters`, the median."""


class Comparison(Schema):
    measure: str
    groups: tuple[GroupSummary, ...]
    tests: tuple[SignificanceTest, ...]


def expand_group(group: str, names: Sequence[str]) -> list[str]:
    """A group is names or patterns such as `cnn-*`, separated by commas."""
    found: list[str] = []
    for pattern in group.split(","):
        if not (matches := [name for name in names if fnmatchcase(name, pattern)]):
            raise UserError(f"no run is called {pattern}; there are {', '.join(names) or 'none'}")
        found += matches
    return list(dict.fromkeys(found))


def compare_runs(groups: Mapping[str, Sequence[RunRecords]]) -> Comparison:
    """By each run's best model: its test error if all have one, and else its validation error."""
    runs = [run for members in groups.values() for run in members]
    if unfinished := [run.name for run in runs if not run.finished]:
        raise UserError(f"run {unfinished[0]} has not succeeded; compare finished runs")
    metrics = sorted({str(run.status.metric) for run in runs})
    if len(metrics) > 1:
        raise UserError(f"these runs measure different things: {', '.join(metrics)}")
    _check_same_data(runs)
    tested = all(_best(run).test_error is not None for run in runs)

    def result(run: RunRecords) -> SeededError:
        best = _best(run)
        error = best.test_error if tested else best.validation_error
        return SeededError(run.plan.spec.seed, error or 0)

    results = {name: list(map(result, members)) for name, members in groups.items()}
    return Comparison(
        measure=f"{'test' if tested else 'validation'} {metrics[0]}",
        groups=tuple(_summarise(name, members, results[name]) for name, members in groups.items()),
        tests=tuple(significance(results)),
    )


def _check_same_data(runs: Sequence[RunRecords]) -> None:
    """By what is predicted, or where a run did not record that, by its files."""
    by_subject = all(run.plan.prepared.subject for run in runs)

    def data_of(run: RunRecords) -> object:
        prepared, data = run.plan.prepared, run.plan.spec.data
        if by_subject:
            return prepared.subject
        return sorted(prepared.files.values()) or (data and data.uri)

    for run in runs:
        if data_of(run) != data_of(runs[0]):
            raise UserError(
                f"runs {runs[0].name} and {run.name} differ in their data, labels or horizon, so "
                "their errors do not compare; set each beside its own baselines"
            )


def _best(run: RunRecords) -> FrontMember:
    return run.status.front[-1]


def _summarise(
    name: str, runs: Sequence[RunRecords], results: Sequence[SeededError]
) -> GroupSummary:
    errors = [result.error for result in results]
    return GroupSummary(
        group=name,
        runs=len(runs),
        mean=mean(errors),
        deviation=stdev(errors) if len(errors) > 1 else None,
        median=median(errors),
        parameters=round(median(_best(run).parameters or 0 for run in runs)) or None,
        seconds=median(sum(trial.seconds for trial in run.trials) for run in runs),
    )


def significance(results: Mapping[str, Sequence[tuple[int, float]]]) -> list[SignificanceTest]:
    """Kruskal-Wallis across three or more groups, then each pair. A single run is not tested.

    A result is a run's seed and error.
    """
    samples = {group: sorted(runs) for group, runs in results.items() if len(runs) > 1}
    if len(samples) < 2:
        return []
    seeds = {group: [seed for seed, _ in runs] for group, runs in samples.items()}
    errors = {group: [error for _, error in runs] for group, runs in samples.items()}

    pairs = []
    for a, b in combinations(samples, 2):
        paired = seeds[a] == seeds[b] and len(set(seeds[a])) == len(seeds[a])
        name, test = ("Wilcoxon", wilcoxon) if paired else ("Mann-Whitney", mannwhitneyu)
        p = 1.0 if errors[a] == errors[b] else test(errors[a], errors[b]).pvalue
        pairs.append(SignificanceTest(groups=(a, b), name=name, p=p))
    pairs.sort(key=lambda pair: pair.p)
    corrected = multipletests([pair.p for pair in pairs], method="holm")[1].tolist()
    tests = [pair.replace(p=p) for pair, p in zip(pairs, corrected, strict=True)]

    if len(samples) == 2:
        return tests
    varies = len(set(chain(*errors.values()))) > 1
    p = kruskal(*errors.values()).pvalue if varies else 1.0
    return [SignificanceTest(groups=tuple(samples), name="Kruskal-Wallis", p=p), *tests]
