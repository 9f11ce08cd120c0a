"""Groups of runs side by side, with the forecasting paper's tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations
from statistics import mean, median, stdev
from typing import Any

from searchrun.api.base import UserError
from searchrun.api.records import RunRecords

Results = Sequence[tuple[int, float]]
"""Each run's seed and error."""


@dataclass(frozen=True)
class SignificanceTest:
    groups: tuple[str, ...]
    name: str
    p: float
    """For a pair, corrected by Holm's method for the number of pairs."""


def expand_group(group: str, names: Sequence[str]) -> list[str]:
    """A group is names or patterns such as `cnn-*`, separated by commas."""
    found: list[str] = []
    for pattern in group.split(","):
        if not (matches := [name for name in names if fnmatchcase(name, pattern)]):
            raise UserError(f"no run is called {pattern}; there are {', '.join(names) or 'none'}")
        found += matches
    return list(dict.fromkeys(found))


def compare_runs(groups: Mapping[str, Sequence[RunRecords]]) -> dict[str, Any]:
    """By each run's best model: its test error if all have one, and else its validation error."""
    runs = [records for members in groups.values() for records in members]
    if unfinished := [records.name for records in runs if not records.finished]:
        raise UserError(f"run {unfinished[0]} has not succeeded; compare finished runs")
    if len(metrics := {str(records.status.metric) for records in runs}) > 1:
        raise UserError(f"these runs measure different things: {', '.join(sorted(metrics))}")
    best = {records.name: records.status.front[-1] for records in runs}
    tested = all(member.test_error is not None for member in best.values())
    errors = {n: (m.test_error or 0) if tested else m.validation_error for n, m in best.items()}
    results = {
        g: [(s.plan.spec.seed, errors[s.name]) for s in members] for g, members in groups.items()
    }
    rows = [
        {
            "group": group,
            "runs": len(members),
            "mean": mean(values := [error for _, error in results[group]]),
            "deviation": stdev(values) if values[1:] else None,
            "median": median(values),
            "parameters": round(median(best[records.name].parameters or 0 for records in members))
            or None,
            "seconds": median(
                sum(trial.seconds for trial in records.trials) for records in members
            ),
        }
        for group, members in groups.items()
    ]
    return {
        "measure": f"{'test' if tested else 'validation'} {metrics.pop()}",
        "groups": rows,
        "tests": [vars(test) for test in significance(results)],
    }


def significance(results: Mapping[str, Results]) -> list[SignificanceTest]:
    """Kruskal-Wallis across three or more groups, then each pair. A single run is not tested."""
    from scipy import stats  # slow to import

    samples = {group: sorted(runs) for group, runs in results.items() if len(runs) > 1}
    errors = {group: [error for _, error in runs] for group, runs in samples.items()}
    tests = []
    if len(samples) > 2:
        varies = len({error for group in errors.values() for error in group}) > 1
        p = float(stats.kruskal(*errors.values()).pvalue) if varies else 1.0
        tests.append(SignificanceTest(tuple(samples), "Kruskal-Wallis", p))

    pairs = []
    for pair in combinations(samples, 2):
        first, second = ([seed for seed, _ in samples[group]] for group in pair)
        paired = first == second and len(set(first)) == len(first)
        name, test = (
            ("Wilcoxon", stats.wilcoxon) if paired else ("Mann-Whitney", stats.mannwhitneyu)
        )
        a, b = (errors[group] for group in pair)
        pairs.append(SignificanceTest(pair, name, float(test(a, b).pvalue) if a != b else 1.0))
    p = 0.0
    for rank, pairing in enumerate(sorted(pairs, key=lambda test: test.p)):
        p = max(p, min(1.0, (len(pairs) - rank) * pairing.p))
        tests.append(SignificanceTest(pairing.groups, pairing.name, p))
    return tests
