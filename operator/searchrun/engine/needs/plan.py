"""A run's first need: its data prepared, from which its plan follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import cast

from searchrun.api.genes import Domain, Domains, Genes, GeneValues, Value
from searchrun.api.records import Plan, RunState
from searchrun.api.requests import PrepareRequest, Request, TrialSettings
from searchrun.api.results import Prepared, Result
from searchrun.api.spec import Spec
from searchrun.api.status import EnsembleMember, FrontMember, Recipe
from searchrun.engine.needs.base import Need


@dataclass(frozen=True)
class Platform:
    """What the cluster or this machine gives a run."""

    parallelism: int
    """Unless the spec has its own."""
    gpus: int = 0
    image: str | None = None
    start_up_seconds: float = 5
    """To start a Pod and import TensorFlow."""


@dataclass
class NeedPlan(Need):
    spec: Spec
    platform: Platform
    refit: Recipe | None = None
    """The model, in a run that refits one."""

    @property
    def name(self) -> str:
        return "prepare"

    def request(self) -> Request:
        return PrepareRequest(output=self.output, spec=self.spec.without_pod_template)

    def adopt(self, result: Result) -> bool:
        prepared = result.outcome
        if not isinstance(prepared, Prepared):
            return False
        spec = self.spec.without_pod_template
        training = TrialSettings(
            data=prepared.data,
            epochs=spec.epochs,
            seed=spec.seed,
            threads=spec.execution.cpus,
            gpus=self.platform.gpus,
            trainer=self._program_version() if spec.task.program else prepared.trainer,
        )
        space = spec.space(prepared.shape)
        earlier = [
            spec.task.with_later_genes(genes, prepared.shape) for genes in self.earlier_front()
        ]
        initial = (*spec.search.initial, *earlier)
        if spec.ensemble_size:  # the default spaces are narrow, and would change these candidates
            space = {**_widened(space, earlier), **spec.search.space.expand()}
        refit = self.refit and tuple(_renamed(member, training) for member in self.refit)
        if refit:
            initial = tuple(member.genes for member in refit if member.genes)
            space = _widened({name: [] for name in chain(*initial)}, initial) if initial else space
        plan = Plan(
            spec=spec.replace(
                search=spec.search.replace(algorithm=spec.algorithm),
                evaluation=spec.evaluation.replace(strategy=spec.strategy),
            ),
            objectives=spec.objectives,
            space=space,
            initial=initial,
            image=self.platform.image,
            training=training,
            prepared=prepared,
            ensemble_size=spec.ensemble_size,
            refit=refit,
            staggered=spec.algorithm == "bayesian" or bool(spec.task.program) or None,
        )
        self.ledger.record_plan(_without_unfit_choices(plan))
        return True

    def earlier_front(self) -> list[Genes]:
        """The genes on the fronts of the ended runs that `search.warmStart` names, best first."""
        name = self.spec.search.warm_start
        members: list[FrontMember] = []
        for key in self.ledger.store.keys(f"runs/{name}") if name else []:
            state = self.ledger.read(key, RunState) if key.endswith("/state.json") else None
            if state and state.status:
                members += state.status.front
        genes: dict[str, Genes] = {}
        for model in reversed(members):
            genes[model.id] = model.genes
            genes |= {member.id: member.genes for member in model.members or ()}
        return list(filter(None, genes.values()))[: self.spec.search.population]

    def _program_version(self) -> str:
        """A tag, or a program on this machine, may be another tomorrow."""
        image = self.platform.image or ""
        return image if "@sha256:" in image else self.ledger.run.id


def _without_unfit_choices(plan: Plan) -> Plan:
    """A space's first candidate must be within the limits, if any is. But choices are in order of
    their parameters, and the backbone with the fewest may take the most operations."""
    if not plan.spec.search.is_for_device:
        return plan
    listed = cast(GeneValues, plan.space)  # only a custom trainer has ranges
    conditions = plan.spec.task.gene_conditions

    def smallest_with(choice: str, value: Value) -> Genes:
        genes = {name: values[0] for name, values in listed.items()} | {choice: value}
        absent = {n for n, needs in conditions.items() if value not in needs.get(choice, [value])}
        return {name: each for name, each in genes.items() if name not in absent}

    space = dict(plan.space)
    for choice in {name for needs in conditions.values() for name in needs} & space.keys():
        fitting = [value for value in listed[choice] if plan.allows(smallest_with(choice, value))]
        space[choice] = fitting or listed[choice]
    return plan.replace(space=space)


def _renamed(member: EnsembleMember, training: TrialSettings) -> EnsembleMember:
    """On other data, a candidate has another id."""
    return member.replace(id=training.candidate_id(member.genes)) if member.genes else member


def _widened(space: Domains, candidates: Sequence[Genes]) -> dict[str, Domain]:
    """By these candidates' values."""
    widened = dict(space)
    for name, values in space.items():
        wanted = {genes[name] for genes in candidates if name in genes}
        if isinstance(values, list) and not wanted <= set(values):
            widened[name] = sorted({*values, *wanted})
    return widened
