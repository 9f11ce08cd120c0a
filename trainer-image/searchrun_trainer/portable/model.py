"""What every model is, be it a network, a baseline or a mix: its input contract, its
preprocessing and its weighted members. Each task adds its kinds of member and its calibration."""

import json
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from .arrays import Array
from .preprocessing import Preprocessing
from .serialisation import from_json, to_json

FORMAT = 2
DESCRIPTION_FILE = "preprocessing.json"
NETWORK_NAME = "model"

NetworkFunction = Callable[[Array], Array]
"""From windows, as (window, step, channel), to outputs, as (window, output)."""
Networks = Mapping[str, NetworkFunction]
"""A model's networks by name, each loaded into some runtime."""
CellsByColumn = Mapping[str, Array]
"""Each column's cells as text, by its name in lower case."""
PredictionRow = tuple[object, ...]
"""A prediction, with the fields of its model's `header`. A date is Unix seconds."""


@dataclass(frozen=True, kw_only=True)
class InputContract:
    time_columns: tuple[str, ...]
    dated: bool
    """Whether time is dates, and not numbers."""
    signals: tuple[str, ...]
    headerless_columns: tuple[str, ...] = ()
    """Of a file that has no header."""


@dataclass(frozen=True, kw_only=True)
class Member:
    """A model's prediction is the weighted sum of its members'."""

    kind: ClassVar[str]
    weight: float = 1.0


@dataclass(frozen=True, kw_only=True)
class NetworkMember(Member):
    network: str = NETWORK_NAME
    """Its weights are in `NETWORK.keras`, `NETWORK.tflite` and `NETWORK.onnx`."""


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    kind: ClassVar[str]
    """Its task's name, which is also that of the folder that defines it."""
    header: ClassVar[tuple[str, ...]]

    inputs: InputContract
    preprocessing: Preprocessing
    members: tuple[Member, ...]

    @property
    def network_names(self) -> list[str]:
        return [member.network for member in self.members if isinstance(member, NetworkMember)]

    @abstractmethod
    def predict_latest(
        self, networks: Networks, time: Array, columns: CellsByColumn
    ) -> list[PredictionRow]:
        """From the latest readings of a plain table."""


def describe_model(model: Model) -> str:
    """The content of `DESCRIPTION_FILE`."""
    return json.dumps({"format": FORMAT, "model": to_json(model)}, allow_nan=False)


def parse_model(description: Mapping[str, Any]) -> Model:
    """Raises a ValueError that says what is wrong with the description."""
    if description.get("format") != FORMAT:
        raise ValueError(f"its format is {description.get('format')}, and not {FORMAT}")
    for task in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if task.ispkg:  # each defines its subclass of Model
            import_module(f".{task.name}.model", __package__)
    return from_json(Model, description.get("model"), "model")  # type: ignore[type-abstract]
