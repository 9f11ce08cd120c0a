"""What a run's trials say, beyond its status."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata, spearmanr

from searchrun.api.genes import Value
from searchrun.api.records import RunRecords, Trial
from searchrun.search.front import hypervolume, measured_front

_MOST_MILESTONES = 100
_LEVELS = 5


@dataclass(frozen=True)
class Milestone:
    generation: int
    """One past the last stands for the finishing of the front."""
    seconds: float
    hypervolume: float
    errors: list[float]


def milestones(records: RunRecords) -> list[Milestone]:
    """The measured front after each generation."""
    plan = records.plan
    points = np.array([plan.point(trial) for trial in records.trials if trial.curve])
    if not len(points):
        return []
    low = 0 if plan.reference else points.min(axis=0)
    corner = plan.reference or tuple(1.1 * np.maximum(np.ptp(points, axis=0), 1e-12))

    batches = _by_generation(records)
    every = len(batches) // _MOST_MILESTONES + 1
    found, so_far = [], []
    for number, batch in enumerate(batches):
        so_far += batch
        if batch and (number % every == 0 or batch is batches[-1]):
            front = [tuple(np.subtract(plan.point(t), low)) for t in measured_front(plan, so_far)]
            errors = [trial.curve[-1] for trial in batch if trial.curve]
            seconds = sum(trial.seconds for trial in so_far)
            found.append(Milestone(number, seconds, hypervolume(front, corner), errors))
    return found


def _by_generation(records: RunRecords) -> list[list[Trial]]:
    """The trials that succeeded. Those that finished the front follow the last generation's."""
    left = {(trial.id, trial.asked_epochs): trial for trial in records.trials if not trial.problem}
    batches = []
    for generation in records.generations:
        ids = map(records.plan.training.candidate_id, generation.candidates)
        asked = zip(ids, generation.epochs, strict=True)
        batches.append([left.pop(key) for key in asked if key in left])
    return [*batches, list(left.values())] if left else batches


def longest(trials: Sequence[Trial]) -> list[Trial]:
    """Each trained candidate's, the best first."""
    by_id = {t.id: t for t in sorted(trials, key=lambda trial: trial.asked_epochs) if t.curve}
    return sorted(by_id.values(), key=lambda trial: trial.curve[-1])


def estimates_and_outcomes(trials: Sequence[Trial]) -> list[tuple[float, float]]:
    """What the search took a candidate's error to be before its full training, and that error."""
    ends = {trial.id: trial.curve[-1] for trial in trials if trial.mode == "full" and trial.curve}
    early = sorted((t for t in trials if t.mode != "full"), key=lambda trial: len(trial.curve))
    guesses = {t.id: t.fitness for t in early if t.fitness is not None and (t.curve or t.estimate)}
    return [(guess, ends[name]) for name, guess in guesses.items() if name in ends]


def rank_correlation(pairs: Sequence[tuple[float, float]]) -> float | None:
    first, second = zip(*pairs, strict=True)
    if len(pairs) < 4 or len(set(first)) == 1 or len(set(second)) == 1:
        return None
    return float(spearmanr(first, second).statistic)


def gene_importance(trials: Sequence[Trial]) -> dict[str, float]:
    """The share of the variance of the errors' ranks that each gene explains alone, less what
    chance would. Errors are taken at the last epoch that every trained candidate has reached."""
    trained = longest(trials)
    if len(trained) < 2 * _LEVELS:
        return {}
    full = all(trial.mode == "full" for trial in trained)
    epoch = -1 if full else min(len(trial.curve) for trial in trained) - 1
    ranks = rankdata([trial.curve[epoch] for trial in trained])
    shares = {}
    for name in dict.fromkeys(name for trial in trained for name in trial.genes):
        groups = _group([trial.genes.get(name, "") for trial in trained])
        if 1 < len(groups) < len(ranks) and ranks.var():
            within = sum(len(rows) * ranks[rows].var() for rows in groups) / (
                len(ranks) - len(groups)
            )
            shares[name] = max(0.0, float(1 - within / ranks.var(ddof=1)))
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _group(values: Sequence[Value]) -> list[list[int]]:
    """Positions by value; many numbers are put into a few levels."""
    numbers = sorted({value for value in values if not isinstance(value, str)})
    level: dict[Value, int] = {n: i * _LEVELS // len(numbers) for i, n in enumerate(numbers)}
    groups = defaultdict(list)
    for position, value in enumerate(values):
        groups[level.get(value, value)].append(position)
    return list(groups.values())
