"""Losses for a task to choose from. Plain operators serve, so none needs TensorFlow."""

from collections.abc import Callable
from typing import Any

Loss = Callable[[Any, Any], Any]
"""From predictions and labels, of one shape, to each prediction's loss."""


def squared_error(predictions: Any, labels: Any) -> Any:
    errors = predictions - labels
    return errors * errors


def absolute_error(predictions: Any, labels: Any) -> Any:
    return abs(predictions - labels)
