"""What a trial costs by a model. Decisions use this, never a clock, so a seed fixes them."""

from searchrun.api.genes import Genes
from searchrun.api.records import Plan

_SECONDS_TO_SCORE, _SECONDS_TO_START, _MULTIPLICATIONS_A_SECOND = 0.1, 0.4, 2e10
_SECONDS_A_WINDOW = 1e-6
_CUSTOM_EPOCH_SECONDS = 5


def modelled_seconds(plan: Plan, genes: Genes, epochs: int) -> float:
    """On one core, for a trial that trains this many further epochs."""
    if not (network := plan.network(genes)):
        return _CUSTOM_EPOCH_SECONDS * epochs
    window = _SECONDS_A_WINDOW + network.multiplications / _MULTIPLICATIONS_A_SECOND
    training = _SECONDS_TO_START + epochs * plan.prepared.shape.windows * window
    return _SECONDS_TO_SCORE + (training if epochs else 0)
