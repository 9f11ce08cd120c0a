"""What the trials so far lead one to expect of any candidate, and what training it may gain."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import moocore
import numpy as np

from searchrun.api.objectives import Point
from searchrun.api.records import Plan, Trial
from searchrun.search.axes import Array
from searchrun.search.curve_model import CurveModel
from searchrun.search.front import best_first
from searchrun.search.gaussian_process import GaussianProcess, Sites
from searchrun.search.improvement import Improvement
from searchrun.search.rungs import Rungs
from searchrun.search.space import Candidate, Space

_MOST_VALUES = 240  # a fit costs the cube of their number
_MOST_FAILURES = 80
_MARGIN = 0.1
_SAFE = 0.8
_HOPE = 1.5  # times the model's own uncertainty, which is too low where it has seen little


class Outlook:
    """Candidates come as rows of shares, and objectives are signed so that less is better."""

    def __init__(
        self,
        plan: Plan,
        space: Space,
        rungs: Rungs,
        trials: Mapping[Candidate, Trial],
        rng: np.random.Generator,
    ) -> None:
        """At least one of the trials must have succeeded."""
        self._plan, self._space, self._rungs = plan, space, rungs
        self._trained = {c: trial for c, trial in trials.items() if not trial.problem}
        self.rung = {c: rungs.reached(trial) for c, trial in self._trained.items()}
        remembered = self._worth_remembering(rng)
        self._models = self._fit_objectives(remembered)
        self._success = self._fit_success(remembered, [c for c in trials if c not in self.rung])

        self._tried = list(self._trained)
        self._points = self._expect_of_tried()
        self._improvement = Improvement(*self._find_box(), rng)
        self._reach = self._improvement.reach(self._points.T[:, :, None])
        self._reached = self._reach.max(axis=0)

    @property
    def expected(self) -> dict[Candidate, Point]:
        """Each trained candidate's objectives at the end."""
        return dict(zip(self._tried, map(tuple, self._points), strict=True))

    @property
    def unexplained(self) -> float:
        """How much of the first objective's spread is luck and noise."""
        return self._models[0].process.unexplained

    def shares(self, candidates: Sequence[Candidate]) -> Array:
        return self._space.shares(np.array(candidates))

    def leaders(self) -> list[Candidate]:
        """The trained candidates: those that are best in some direction, then the second best..."""
        best_place = np.argsort(np.argsort(-self._reach, axis=0), axis=0).min(axis=1)
        return [self._tried[row] for row in np.argsort(best_place, kind="stable")]

    def promise(self, goals: Mapping[Candidate, int]) -> None:
        """These are on their way to these rungs, and are taken to turn out as expected."""
        if not goals:
            return
        shares = self.shares(list(goals))
        reach = self._improvement.reach(self._expect(shares))
        self._reached = np.maximum(self._reached, reach.max(axis=0))
        progress = np.array([self._rungs.progress[rung] for rung in goals.values()])
        for column, model in self._models.items():
            model.process.await_values(Sites.at(shares, 1) if column else Sites(shares, progress))

    def gains(self, shares: Array) -> Array:
        """As (rung, candidate): by how much a trial is expected to improve the expected front.

        That is little on a rung whose values say nothing more about the end.
        """
        deviations = self._improvement.deviations
        outcomes = self._counted(shares, len(deviations[0]))
        for column, model in self._models.items():
            if column:
                outcomes[column] = model.outcomes(shares, [1], deviations[column])[0]
        gains = []
        for first in self._models[0].outcomes(shares, self._rungs.progress, _HOPE * deviations[0]):
            outcomes[0] = first
            gains.append(self._improvement.of(outcomes, self._reached))
        return np.array(gains) * self._safety(shares)

    def finalists(self, count: int) -> list[Candidate]:
        """Of the unfinished candidates, those that would add most to the finished ones."""
        deviations = self._improvement.deviations[0]
        outcomes = np.repeat(self._points.T[:, :, None], len(deviations), axis=2)
        outcomes[0] = self._models[0].outcomes(self.shares(self._tried), [1], deviations)[0]
        is_done = np.array([rung == self._rungs.top for rung in self.rung.values()])
        least = np.minimum(self._reach.min(axis=0), 0)
        picked = []
        for _ in range(min(count, int((~is_done).sum()))):
            reached = np.vstack([least, self._reach[is_done]]).max(axis=0)
            row = int(np.where(is_done, -1, self._improvement.of(outcomes, reached)).argmax())
            is_done[row] = True
            picked.append(self._tried[row])
        return picked

    def _expect(self, shares: Array) -> Array:
        """As (objective, candidate, 1)."""
        points = self._counted(shares, draws=1)
        for column, model in self._models.items():
            points[column, :, 0] = model.expected(shares)
        return points

    def _expect_of_tried(self) -> Array:
        """As (candidate, objective). A finished one's are as they were measured."""
        points = np.array([self._plan.point(trial) for trial in self._trained.values()])
        is_unfinished = np.array(list(self.rung.values())) < self._rungs.top
        unfinished = self.shares(self._tried)[is_unfinished]
        for column, model in self._models.items():
            points[is_unfinished, column] = model.expected(unfinished)
        return points

    def _counted(self, shares: Array, draws: int) -> Array:
        """As (objective, candidate, draw), with the objectives that need no training filled in."""
        outcomes = np.empty((len(self._plan.objectives), len(shares), draws))
        columns = [column for column in range(len(outcomes)) if column not in self._models]
        for row, positions in enumerate(self._space.positions(shares) if columns else ()):
            counts = self._plan.count(self._space.genes(tuple(positions)))
            for column in columns:
                objective = self._plan.objectives[column]
                outcomes[column, row] = objective.sign * counts[objective.name]
        return outcomes

    def _safety(self, shares: Array) -> Array:
        """Nearly 0 where trials fail more often than they do around those that succeeded. A mere
        discount would not do: nothing is learned there, so the gain there never falls."""
        if not self._success:
            return np.ones(len(shares))
        chance = np.clip(self._success.mean(shares), 0.01, 1)
        return np.where(chance < _SAFE * self._usual_chance, 1e-30 * chance, chance)

    @cached_property
    def _usual_chance(self) -> float:
        assert self._success
        return float(np.median(self._success.mean(self.shares(self._tried))))

    def _worth_remembering(self, rng: np.random.Generator) -> list[Candidate]:
        """The best of each rung, and a sample of the others."""
        places: dict[str, int] = {}
        for rung in set(self.rung.values()):
            alike = [self._trained[c] for c, reached in self.rung.items() if reached == rung]
            places |= {trial.id: place for place, trial in enumerate(best_first(self._plan, alike))}
        ranked = sorted(self._trained, key=lambda candidate: places[self._trained[candidate].id])
        best = self._first_with(ranked, 2 * _MOST_VALUES // 3)
        others = [ranked[row] for row in len(best) + rng.permutation(len(ranked) - len(best))]
        return best + self._first_with(others, _MOST_VALUES // 3)

    def _first_with(self, candidates: list[Candidate], values: int) -> list[Candidate]:
        totals = np.cumsum([self.rung[candidate] + 1 for candidate in candidates])
        return candidates[: np.searchsorted(totals, values, side="right")]

    def _fit_objectives(self, candidates: Sequence[Candidate]) -> dict[int, CurveModel]:
        """A model for each that is measured, by its place. Only the first has a curve."""
        trials = {candidate: self._trained[candidate] for candidate in candidates}
        curves = {candidate: self._rungs.values(trial) for candidate, trial in trials.items()}
        models = {0: CurveModel(self._space, curves)}
        for column, objective in enumerate(self._plan.objectives[1:], 1):
            if objective.name not in self._plan.spec.task.counted:
                latest = {c: {1.0: self._plan.point(trial)[column]} for c, trial in trials.items()}
                models[column] = CurveModel(self._space, latest)
        return models

    def _fit_success(
        self, succeeded: Sequence[Candidate], failed: Sequence[Candidate]
    ) -> GaussianProcess | None:
        if not failed:
            return None
        succeeded, failed = succeeded[-2 * _MOST_FAILURES :], failed[-_MOST_FAILURES:]
        sites = Sites.at(self.shares([*succeeded, *failed]), 1)
        successes = np.repeat([1.0, 0.0], [len(succeeded), len(failed)])
        return GaussianProcess(sites, successes, np.array(self._space.ordered))

    def _find_box(self) -> tuple[Array, Array]:
        """From the best of each objective to its limit, or to a little beyond the front."""
        points = self._points
        front = points[moocore.is_nondominated(np.column_stack([points, np.zeros(len(points))]))]
        ideal = points.min(axis=0)
        worst = np.maximum(front.max(axis=0), np.median(points, axis=0))
        width = np.maximum(worst - ideal, 1e-9 * np.maximum(np.abs(ideal), 1e-9))
        corner = np.array(self._plan.reference or worst + _MARGIN * width)
        for column, objective in enumerate(self._plan.objectives):
            if objective.limit is not None:
                corner[column] = objective.sign * objective.limit
                width[column] = max(width[column], 1e-9 * abs(objective.limit))
        return np.minimum(ideal, corner - _MARGIN * width), corner
