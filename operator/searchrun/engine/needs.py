"""The three things that a run can need from a trainer, and how each answer is recorded."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from searchrun.api.base import digest
from searchrun.api.genes import Genes
from searchrun.api.spec import Spec
from searchrun.api.work import (
    DIVERGED,
    NO_GPU,
    TRAINER_CHANGED,
    Finalist,
    Finished,
    FinishRequest,
    Prepared,
    PrepareRequest,
    Problem,
    Request,
    Result,
    Trained,
    Training,
    TrialRequest,
)
from searchrun.engine.ledger import Ledger
from searchrun.engine.records import Finish, Plan, Trial
from searchrun.search.strategy import Strategy


@dataclass(frozen=True)
class Platform:
    """What the cluster or this machine gives a run."""

    parallelism: int
    """Unless the spec has its own."""
    gpus: int = 0
    image: str | None = None


@dataclass
class Need(ABC):
    ledger: Ledger

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def request(self) -> Request:
        """The next attempt."""

    @abstractmethod
    def adopt(self, result: Result) -> bool:
        """Record the result, if it is an answer to this need."""

    def reuse(self) -> bool:
        """Adopt a result that some other attempt left in the store, if there is one."""
        return False

    def give_up(self, problem: Problem) -> bool:
        """Record that there will be no answer, if the run can go on without one."""
        return False

    @property
    def cost(self) -> float:
        """Modelled seconds on one core."""
        return 0.0

    @property
    def attempt(self) -> int:
        return len(self.ledger.failures(self.name))

    @property
    def output(self) -> str:
        return f"{self.ledger.run.prefix}/{self.name}/{self.attempt}"


@dataclass
class NeedPlan(Need):
    spec: Spec
    platform: Platform

    @property
    def name(self) -> str:
        return "prepare"

    def request(self) -> Request:
        spec = self.spec
        task = spec.task.resolve(spec.data)
        return PrepareRequest(
            output=self.output, data=spec.data, task=task, preset=spec.preset, seed=spec.seed
        )

    def adopt(self, result: Result) -> bool:
        if not isinstance(prepared := result.outcome, Prepared):
            return False
        spec = self.spec
        training = Training(
            data=prepared.data,
            epochs=spec.evaluation.epochs,
            seed=spec.seed,
            threads=spec.execution.cpus,
            gpus=self.platform.gpus,
            trainer=prepared.trainer,
        )
        self.ledger.record_plan(
            Plan(
                spec=spec.replace(rul=spec.task.resolve(spec.data)),
                space=spec.task.genes(spec.preset) | spec.search.space.expand(),
                image=self.platform.image,
                training=training,
                prepared=prepared,
            )
        )
        return True


_SECONDS_TO_SCORE, _SECONDS_TO_COMPILE, _MULTIPLICATIONS_A_SECOND = 0.15, 1.0, 2e10


@dataclass
class NeedTrial(Need):
    plan: Plan
    genes: Genes
    generation: int
    epochs: int
    earlier: Trial | None = None
    """This candidate's shorter trial, to carry on from."""
    initial: Sequence[tuple[float, float]] = ()
    """The initial population's scores and errors."""

    @cached_property
    def id(self) -> str:
        return self.plan.training.candidate_id(self.genes)

    @property
    def name(self) -> str:
        return f"{self.id}-{self.epochs}"

    @property
    def output(self) -> str:
        return f"{self._home}/{self.attempt}"

    @property
    def _home(self) -> str:
        return f"trials/{self.id}/{self.ledger.run.id}-{self.epochs}"

    @property
    def trial(self) -> Trial | None:
        return self.ledger.trials.get(self.name)

    @cached_property
    def cost(self) -> float:
        epochs = self.epochs - len(self.earlier.curve if self.earlier else ())
        work = self.plan.network(self.genes).multiplications * self.plan.prepared.training_windows
        training = _SECONDS_TO_COMPILE + epochs * work / _MULTIPLICATIONS_A_SECOND
        return _SECONDS_TO_SCORE + (training if epochs else 0)

    def request(self) -> Request:
        return TrialRequest(
            output=self.output,
            training=self.plan.training,
            genes=self.genes,
            epochs=self.epochs,
            checkpoint=self.earlier.checkpoint if self.earlier else None,
            progress=f"{self._home}/progress.npz" if self.epochs else None,
        )

    def adopt(self, result: Result) -> bool:
        trained = result.outcome
        if isinstance(trained, Problem) and trained.reason == DIVERGED:
            self._record(problem=trained, seconds=result.seconds)
            return True
        if not isinstance(trained, Trained) or not self._is_answered_by(trained):
            return False
        curve = trained.curve[: self.epochs]
        paid = result.run == self.ledger.run.id and len(trained.curve) == self.epochs
        self._record(
            score=trained.score,
            curve=curve,
            estimate=self._strategy.estimate(trained.score, curve, self.initial),
            checkpoint=trained.checkpoint,
            reused=not paid,
            seconds=result.seconds if paid else 0,
            trained_epochs=self.epochs - trained.resumed_from if paid else 0,
        )
        return True

    def reuse(self) -> bool:
        for key in self.ledger.store.keys(f"trials/{self.id}"):
            result = self.ledger.read(key, Result) if key.endswith("/result.json") else None
            if result and isinstance(result.outcome, Trained) and self.adopt(result):
                return True
        return False

    def give_up(self, problem: Problem) -> bool:
        """The candidate is to blame only if the trainer has got as far with another one."""
        others = self.ledger.trials.records.values()
        works = any(not t.problem and (t.curve or not self.epochs) for t in others)
        if problem.reason in (NO_GPU, TRAINER_CHANGED) or not works:
            return False
        self._record(problem=problem)
        return True

    @property
    def _strategy(self) -> Strategy:
        return Strategy(self.plan.spec.evaluation)

    def _is_answered_by(self, trained: Trained) -> bool:
        long_enough = self.epochs <= len(trained.curve) <= self.plan.training.epochs
        return long_enough and bool(trained.checkpoint) == bool(trained.curve)

    def _record(self, **outcome: object) -> None:
        trial = Trial(
            id=self.id,
            genes=self.genes,
            parameters=self.plan.network(self.genes).parameters,
            generation=self.generation,
            mode=self._strategy.mode(self.epochs),
        )
        self.ledger.trials.add(self.name, trial.replace(**outcome))


@dataclass
class NeedModels(Need):
    plan: Plan
    front: Sequence[Trial]

    @property
    def name(self) -> str:
        return f"front-{digest([trial.id for trial in self.front])[:8]}"

    @property
    def finished(self) -> Finished | None:
        record = self.ledger.finishes.get(self.name)
        return record.finished if record else None

    def request(self) -> Request:
        return FinishRequest(
            output=self.output,
            training=self.plan.training,
            test_data=self.plan.prepared.test_data,
            front=tuple(
                Finalist(id=trial.id, genes=trial.genes, checkpoint=str(trial.checkpoint))
                for trial in self.front
            ),
        )

    def adopt(self, result: Result) -> bool:
        finished = result.outcome
        if not isinstance(finished, Finished) or set(finished.models) != {t.id for t in self.front}:
            return False
        self.ledger.finishes.add(self.name, Finish(finished=finished))
        return True
