"""A run's models, of every kind alike: baselines, candidates, and ensembles of both."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from searchrun.api.base import digest
from searchrun.api.firmware.parts import Footprint
from searchrun.api.genes import Genes
from searchrun.api.layers import Network
from searchrun.api.objectives import PARAMETERS, Metrics
from searchrun.api.requests import Ensembling, Finalist, FinishRequest
from searchrun.api.status import EnsembleMember, Recipe, counts_of
from searchrun.store.base import Store
from searchrun_trainer.data.dataset import TrainingData
from searchrun_trainer.export.c.compiler import footprint_of
from searchrun_trainer.export.c.program import Target
from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import NETWORK_NAME, Member, Model, NetworkMember
from searchrun_trainer.portable.serialisation import from_json, to_json
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.selection.ensembles import EnsembleChoice, Weights, weighted_mean
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.schedule import TrainingSchedule


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    network: Network
    weights: Sequence[Array]


@dataclass(frozen=True, kw_only=True)
class ValidatedModel:
    id: str
    model: Model
    networks: Mapping[str, TrainedNetwork] = field(default_factory=dict)
    """By the names of their files."""
    parameters: int
    footprint: Footprint | None
    predictions: Array
    """Out of fold."""
    permuted: Callable[[], Array]
    """Gives the same with inputs shuffled. Only a model that is exported is asked."""
    validation_error: float
    genes: Genes = field(default_factory=dict)
    correction: float | None = None
    members: Recipe | None = None

    @property
    def counts(self) -> Metrics:
        return counts_of(self.parameters, self.footprint)


def spelling_of(request: FinishRequest) -> Spelling:
    return from_json(Spelling, json.loads(str(request.spelling)))


def baseline_models(request: FinishRequest, data: TrainingData) -> list[ValidatedModel]:
    target = Target({}, request.spec.search.weight_type)
    return [
        ValidatedModel(
            id=name,
            model=baseline.model,
            parameters=baseline.model.parameters,
            footprint=footprint_of(baseline.model, target, spelling_of(request)),
            predictions=data.baseline_predictions[number],
            permuted=partial(_permuted_baseline, data, number),
            validation_error=baseline.validation_error,
        )
        for number, (name, baseline) in enumerate(data.baselines.items())
    ]


def _permuted_baseline(data: TrainingData, number: int) -> Array:
    stored = data.baseline_permutations
    return stored[number] if len(stored) else stored


def candidate_model(
    finalist: Finalist, request: FinishRequest, data: TrainingData, store: Store
) -> ValidatedModel:
    trial = Checkpoint.load(store, finalist.checkpoint)
    setup = pipeline_of(data.task).set_up(data, finalist.genes)
    schedule = TrainingSchedule(request.training, finalist.genes, setup)
    weights = schedule.final_weights(trial, request.on_everything)
    return ValidatedModel(
        id=finalist.id,
        model=setup.model(trial.outputs),
        networks={NETWORK_NAME: TrainedNetwork(*setup.exported_network(weights))},
        parameters=int(request.spec.task.count(finalist.genes, data.shape)[PARAMETERS]),
        footprint=finalist.footprint,
        predictions=setup.predictions(trial.outputs),
        permuted=cache(partial(setup.permuted_predictions, partial(schedule.fold_outputs, trial))),
        validation_error=finalist.validation_error,
        genes=finalist.genes,
        correction=setup.correction(trial.outputs),
    )


class Ensembler:
    def __init__(
        self, models: Sequence[ValidatedModel], request: FinishRequest, data: TrainingData
    ) -> None:
        self._search, self._spelling = request.spec.search, spelling_of(request)
        self._models = {model.id: model for model in models}
        self._predictions = {model.id: model.predictions for model in models}
        self._validation = pipeline_of(data.task).validation(data)
        self._members = {model.id: _members_by_content(model) for model in models}

    def ensembles(self, ensembling: Ensembling) -> list[ValidatedModel]:
        if recipe := ensembling.recipe:
            weights = {member.id: member.weight for member in recipe}
            return [self._ensemble(weights)] if len(weights) > 1 else []
        choice = EnsembleChoice(
            self._predictions, self._validation.error, cache(self._size), ensembling.most_members
        )
        return [self._ensemble(mean.weights) for mean in choice.front()]

    def _ensemble(self, weights: Weights) -> ValidatedModel:
        predictions = weighted_mean(self._predictions, weights)
        return ValidatedModel(
            id=f"ensemble-{digest(weights)[:6]}",
            model=self._validation.calibrated(self._merged(weights), predictions),
            networks=self._networks(weights),
            parameters=self._parameters(weights),
            footprint=self._footprint(weights),
            predictions=predictions,
            permuted=lambda: weighted_mean(
                {n: self._models[n].permuted() for n in weights}, weights
            ),
            validation_error=self._validation.error(predictions),
            members=tuple(
                EnsembleMember(id=name, weight=weight, genes=self._models[name].genes)
                for name, weight in weights.items()
            ),
        )

    def _size(self, names: frozenset[str]) -> float:
        """As the front counts it, and infinite beyond any limit."""
        search, weights = self._search, dict.fromkeys(sorted(names), 1.0)
        footprint = self._footprint(weights) if search.is_for_device else None
        counts = counts_of(self._parameters(weights), footprint)
        return math.inf if search.exceeded(counts) else counts[search.size_name]

    def _parameters(self, weights: Weights) -> int:
        in_networks = sum(each.network.parameters for each in self._networks(weights).values())
        return self._merged(weights).parameters + in_networks

    def _footprint(self, weights: Weights) -> Footprint | None:
        networks = {name: trained.network for name, trained in self._networks(weights).items()}
        target = Target(networks, self._search.weight_type)
        return footprint_of(self._merged(weights), target, self._spelling)

    def _networks(self, weights: Weights) -> dict[str, TrainedNetwork]:
        models = (self._models[name] for name in weights)
        return {model.id: model.networks[NETWORK_NAME] for model in models if model.networks}

    def _merged(self, weights: Weights) -> Model:
        """A member that several of the models have, as forecasters do, is there once."""
        merged: dict[str, Member] = {}
        for name, weight in weights.items():
            for content, member in self._members[name].items():
                earlier = merged[content].weight if content in merged else 0
                merged[content] = replace(member, weight=earlier + weight * member.weight)
        models = [self._models[name].model for name in weights]
        models.sort(key=lambda model: -len(model.inputs.signals))  # the first has all that are read
        inputs = self._validation.joint_contract(models)
        return replace(models[0], inputs=inputs, members=tuple(merged.values()))


def _members_by_content(model: ValidatedModel) -> dict[str, Member]:
    """In an ensemble, a network's files have its candidate's id for a name."""
    members = {}
    for member in model.model.members:
        named = replace(member, network=model.id) if isinstance(member, NetworkMember) else member
        members[json.dumps(to_json(replace(named, weight=1.0)))] = named
    return members
