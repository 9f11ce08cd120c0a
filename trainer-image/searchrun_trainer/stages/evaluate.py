"""Scoring exported models on new, labelled data."""

from collections.abc import Mapping

import numpy as np

from searchrun.api.base import UserError, rounded
from searchrun.api.evaluated import EvaluateAnswer, Evaluated
from searchrun_trainer.pipeline import LoadedModel, Scored, pipeline_of
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.omissions import Omissions


def evaluate(models: Mapping[str, LoadedModel[Model]]) -> EvaluateAnswer:
    """One or two, by their folders."""
    folders, loaded = list(models), list(models.values())
    if len({(each.model.kind, each.spec.task.metric) for each in loaded}) > 1:
        raise UserError(f"{' and '.join(folders)} differ in task or metric; evaluate each alone")
    omissions = Omissions()
    scored = pipeline_of(loaded[0].model.kind).evaluate(loaded, omissions)
    first, *others = map(_describe, folders, loaded, scored)
    rival = scored[1].predictions if others else None
    return EvaluateAnswer(
        **dict(first),
        other=others[0] if others else None,
        difference=scored[0].predictions.report("", rival).against_baseline,
        left_out=tuple(str(each) for each in omissions if each.kind != "column"),
    )


def _describe(folder: str, loaded: LoadedModel[Model], scored: Scored) -> Evaluated:
    predictions, card, task = scored.predictions, loaded.card, loaded.spec.task
    tested = predictions.report(folder).tested
    assert tested.coverage is not None
    return Evaluated(
        model=folder,
        metric=task.metric,
        error=rounded(predictions.error, 6),
        error_interval=tested.test_interval,
        earlier_error=card.tested.test_error or rounded(card.validation_error, 6),
        bias=rounded(np.nanmean(predictions.predicted[..., 0] - predictions.actual), 4),
        coverage=tested.coverage,
        count=predictions.count,
        scores={t: x for t, x in tested.further_scores.items() if t != task.metric_title},
        alarm=scored.alarm,
        drift=loaded.profile.drift(scored.histories) if loaded.profile else None,
    )
