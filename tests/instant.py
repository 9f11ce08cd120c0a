"""A trainer that answers at once, and a runner for it: the engine with no process and no sleep."""

import math
from collections import Counter
from random import Random

from searchrun.api.base import digest
from searchrun.api.keys import dataset_key
from searchrun.api.problems import LOST, Problem
from searchrun.api.results import Exported, Finished, Prepared, Result, Trained
from searchrun.api.status import Baseline, Tested
from searchrun.api.tasks.base import DataShape
from searchrun.engine.jobs import Job
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.engine.needs.plan import Platform
from searchrun.engine.step import Engine, Facts
from searchrun.search.algorithm import History
from searchrun.search.space import Space
from searchrun.store.base import Store
from tests.support import make_spec, merged


class MemoryStore(Store):
    def __init__(self):
        self.content = {}

    def put(self, key, content):
        self.content[key] = content

    def get(self, key, limit=None):
        return self.content[key][:limit] if key in self.content else None

    def put_file(self, key, file):
        file.seek(0)
        self.put(key, file.read())

    def get_file(self, key, file):
        file.write(self.content.get(key, b""))
        return key in self.content

    def keys(self, prefix):
        return sorted(key for key in self.content if key.startswith(f"{prefix}/"))

    def delete(self, key):
        self.content.pop(key, None)

    def uri(self, key):
        return f"memory://{key}"


def exported(folder, error):
    return Exported(folder=folder, tested=Tested(test_error=error))


def answer(request):
    """Made-up outcomes that depend on the request alone; more filters learn better."""
    if request.kind == "prepare":
        return Prepared(
            data="a" * 16,
            test_data="b" * 16,
            files={},
            description="made up",
            shape=DataShape(signals=20, windows=10_000, life=200),
            baselines=(Baseline(name="mean", validation_error=40),),
            trainer="instant",
        )
    if request.kind == "finish":
        models = {m.id: exported(f"{request.output}/{m.id}", 9) for m in request.front}
        return Finished(models=models, baselines={"mean": exported(f"{request.output}/mean", 41)})
    rng = Random(digest(request.genes))
    floor, pace = 8 + 40 / request.genes["filters"] + rng.random(), rng.uniform(2, 8)
    curve = [floor + 20 * math.exp(-epoch / pace) for epoch in range(1, request.epochs + 1)]
    return Trained(
        score=floor / 3 + rng.random(),
        curves={"rmse": curve},
        resumed_from=int(request.checkpoint.rpartition("@")[2]) if request.checkpoint else 0,
        checkpoint=f"{request.output}/checkpoint@{request.epochs}" if request.epochs else None,
    )


class InstantRunner:
    """Ends one running Job, chosen by `order`, between steps.

    `trainer` gives a request's outcome, or None to crash the Job there.
    """

    def __init__(self, store=None, run="first", trainer=answer, order=0, gpus=0):
        self.store = store or MemoryStore()
        self.key, self.trainer, self.gpus = RunKey("example", run), trainer, gpus
        self.rng, self.age = Random(order), 0
        self.running, self.ended, self.started, self.statuses = [], [], [], []
        self.restart()

    def restart(self):
        self.ledger = Ledger(self.store, self.key)
        self.engine = Engine(self.ledger, Platform(parallelism=4, gpus=self.gpus))

    def step(self, spec, revision=1):
        jobs = [Job(assignment.outputs, working=True) for assignment in self.running] + self.ended
        decision = self.engine.step(Facts(spec, revision, self.age, jobs))
        stopped = {job.outputs for job in decision.stop}
        self.running, self.ended = [job for job in self.running if job.outputs not in stopped], []
        self.running += decision.start
        self.started += decision.start
        self.statuses.append(decision.status)
        return decision.status

    def end_a_job(self, place=None):
        if not self.running:
            self.age += 20
            return
        place = self.rng.randrange(len(self.running)) if place is None else place
        assignment = self.running.pop(place)
        self.ended.append(Job(assignment.outputs, ended=True))
        for request in assignment.requests:
            if not (outcome := self._carry_out(request)):
                return
            result = Result(run=assignment.run, seconds=2, outcome=outcome)
            MemoryStore.put(self.store, request.result_key, result.model_dump_json().encode())

    def _carry_out(self, request):
        return self.trainer(request)

    def run(self, spec, revision=1):
        while not (status := self.step(spec, revision)).ended:
            self.end_a_job()
        return status

    @property
    def trial_requests(self):
        return [r for job in self.started for r in job.requests if r.kind == "trial"]

    @property
    def modes(self):
        return Counter(trial.mode for trial in self.ledger.trials.values())

    @property
    def findings(self):
        """What a seed must fix."""
        front = [member.replace(model=None) for member in self.statuses[-1].front]
        return self.ledger.generations, front


class StoringRunner(InstantRunner):
    """Its trainer stores data, checkpoints and models, and misses them, as the real one does."""

    def _carry_out(self, request):
        if gone := [key for key in self._inputs(request) if key not in self.store.content]:
            return Problem(reason=LOST, message=f"{gone[0]} has been removed from the store")
        outcome = self.trainer(request)
        match outcome:
            case Prepared():
                keys = list(map(dataset_key, (outcome.data, outcome.test_data)))
            case Trained():
                keys = list(filter(None, [outcome.checkpoint]))
            case Finished():
                keys = [f"{model.folder}/card.json" for model in outcome.models.values()]
            case _:
                keys = []
        self.store.content |= dict.fromkeys(keys, b"made up")
        return outcome

    @staticmethod
    def _inputs(request):
        if request.kind == "prepare":
            return []
        if request.kind == "trial":
            return [dataset_key(request.training.data)]
        datasets = map(dataset_key, (request.training.data, request.test_data))
        return [*datasets, *(member.checkpoint for member in request.front)]


def small(strategy="hybrid", **changes):
    base = {"search": {"population": 8, "generations": 3}, "evaluation": {"strategy": strategy}}
    return make_spec(**merged(base | {"preset": "paper"}, changes))


def finished(spec, **options):
    runner = InstantRunner(**options)
    runner.run(spec)
    return runner


def failing(when, problem):
    """A trainer that answers the trials that `when` picks with `problem`; with None it crashes."""
    return lambda request: problem if request.kind == "trial" and when(request) else answer(request)


def search(algorithm, space, objectives, size, generations, seed=0):
    history, populations = {}, [None]
    for number in range(generations + 1):
        populations.append(
            algorithm(
                space, size, populations[-1], History(history, history), Random(f"{seed}/{number}")
            )
        )
        history |= {c: objectives(space.genes(c)) for c in populations[-1].candidates}
    return history, populations[1:]


def grid(genes, values, allows=bool):
    return Space({f"x{i}": list(values) for i in range(genes)}, allows)
