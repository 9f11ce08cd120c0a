"""A run's last Job, and the only one that is given the test data."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from searchrun.api.base import rounded
from searchrun.api.requests import FinishRequest
from searchrun.api.results import Ensemble, Finished
from searchrun.store.base import Store
from searchrun_trainer.data.dataset import TrainingData
from searchrun_trainer.pipeline import load_test_data, pipeline_of
from searchrun_trainer.stages.exporter import Exporter
from searchrun_trainer.stages.models import (
    Ensembler,
    ValidatedModel,
    baseline_models,
    candidate_model,
)


def finish(request: FinishRequest, data: TrainingData, store: Store) -> Finished:
    # 1. Choose the ensembles, on out-of-fold predictions alone.
    baselines = baseline_models(request, data)
    front = [candidate_model(finalist, request, data, store) for finalist in request.front]
    ensembles: list[ValidatedModel] = []
    if ensembling := request.ensembling:
        others = [candidate_model(other, request, data, store) for other in ensembling.others]
        ensembler = Ensembler([*baselines, *front, *others], request, data)
        ensembles = ensembler.ensembles(ensembling)

    # 2. Test and export every model, the baselines first.
    test = load_test_data(store, request.test_data) if request.test_data else None
    with tempfile.TemporaryDirectory() as scratch:
        exporter = Exporter(request, data, test, store, Path(scratch))
        tested = {model.id: exporter.export(model, rival=None) for model in baselines}
        rivals = [baseline.predictions for baseline in tested.values() if baseline.predictions]
        rival = min(rivals, key=lambda predictions: predictions.error, default=None)
        tested |= {model.id: exporter.export(model, rival) for model in (*front, *ensembles)}
        exporter.check_stored()
    finished = Finished(
        models={model.id: tested[model.id].exported for model in (*front, *ensembles)},
        ensembles=tuple(map(_describe, ensembles)),
        baselines={model.id: tested[model.id].exported for model in baselines},
    )

    # 3. Keep some of the best model's predictions for the report.
    best = tested[_best(request, front, [*baselines, *ensembles]).id]
    if not best.predictions:
        return finished
    illustration = pipeline_of(data.task).illustrate(
        best.model, best.networks, test, best.predictions
    )
    return finished.replace(test_points=best.predictions.count, **vars(illustration))


def _describe(ensemble: ValidatedModel) -> Ensemble:
    assert ensemble.members
    return Ensemble(
        id=ensemble.id,
        members=ensemble.members,
        parameters=ensemble.parameters,
        footprint=ensemble.footprint,
        validation_error=ensemble.validation_error,
    )


def _best(
    request: FinishRequest, front: Sequence[ValidatedModel], others: Sequence[ValidatedModel]
) -> ValidatedModel:
    """The one that the status will name."""
    if not request.ensembling and front:
        return front[0]
    search = request.spec.search
    allowed = [model for model in others if not search.exceeded(model.counts)]
    size = search.size_name
    return min([*front, *allowed], key=lambda m: (rounded(m.validation_error, 6), m.counts[size]))
