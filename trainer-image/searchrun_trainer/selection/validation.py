"""What choosing and calibrating models needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import InputContract, Model

AnyModel = TypeVar("AnyModel", bound=Model)


class Validation(ABC, Generic[AnyModel]):
    """`predictions` are a model's out of fold, as the weighted sum of its members gives them. So
    an ensemble's are the weighted mean of its models'."""

    @abstractmethod
    def error(self, predictions: Array) -> float: ...

    @abstractmethod
    def calibrated(self, model: AnyModel, predictions: Array) -> AnyModel:
        """With the intervals that these predictions bear out."""

    def joint_contract(self, models: Sequence[AnyModel]) -> InputContract:
        """For input that suits all of these models."""
        return models[0].inputs

    def importance(self, model: AnyModel, permuted: Array) -> dict[str, float]:
        """By how much the error rises without each input, where the task can tell."""
        return {}
