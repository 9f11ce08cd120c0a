"""SearchRun's engine on a problem, with the trainer called in this process."""

import copy
import math
from itertools import islice

from benchmarks.custom.problems import Course, Problem, Reports
from searchrun.api.base import digest
from searchrun.api.objectives import Point
from searchrun.api.problems import DIVERGED
from searchrun.api.problems import Problem as Failure
from searchrun.api.requests import Request
from searchrun.api.results import Outcome, Trained
from searchrun.api.spec import Spec
from tests.instant import InstantRunner, MemoryStore, answer


class Trainer:
    def __init__(self, problem: Problem, seed: int) -> None:
        self._problem, self._seed = problem, seed
        self._running: dict[str, tuple[Reports, list[Point]]] = {}
        self.diverged_epochs = 0
        """The status does not count these."""

    def __call__(self, request: Request) -> Outcome:
        if request.kind != "trial":
            return answer(request)
        training = self._problem.train(request.genes, self._seed)
        training, reports = self._running.setdefault(digest(request.genes), (training, []))
        resumed_from = int(request.checkpoint.rpartition("@")[2]) if request.checkpoint else 0
        for point in islice(training, max(0, request.epochs - len(reports))):
            reports.append(point)
            if math.isnan(point[0]):
                break
        if math.isnan(reports[-1][0]):
            self.diverged_epochs += len(reports) - resumed_from
            return Failure(reason=DIVERGED, message="NaN")
        curves = zip(*reports[: request.epochs], strict=True)
        return Trained(
            curves=dict(zip(self._problem.objectives, curves, strict=True)),
            resumed_from=resumed_from,
            checkpoint=f"{request.output}/checkpoint@{request.epochs}",
        )


def spec_of(problem: Problem, seed: int, **search: object) -> Spec:
    custom = {
        "command": ["train"],
        "epochs": problem.epochs,
        "genes": problem.genes,
        "objectives": [{"name": name} for name in problem.objectives],
    }
    return Spec.model_validate({"custom": custom, "seed": seed, "search": search})


def search(problem: Problem, seed: int, budget: int, **settings: object) -> Course:
    """For 0, 1, 2, ... generations, all the epochs of such a run, and its result.

    Raising `generations` continues a run. So each goes on from a copy of the last one's store, as
    that was before it trained its finalists.
    """
    trainer, store = Trainer(problem, seed), MemoryStore()
    course: Course = []
    while not course or course[-1][0] < budget:
        spec = spec_of(problem, seed, generations=len(course), **settings)
        runner = InstantRunner(store, trainer=trainer)
        while runner.step(spec).phase in ("Preparing", "Searching"):
            runner.end_a_job()
        store, diverged = copy.deepcopy(store), trainer.diverged_epochs
        status = runner.run(spec)
        front = [tuple(member.objectives.values()) for member in status.front]
        course.append((status.cost.epochs + trainer.diverged_epochs, problem.score(front)))
        trainer.diverged_epochs = diverged
    return course
