"""What every model is, be it a network, a baseline or a mix: its input contract, its
preprocessing and its weighted members. Each task adds its kinds of member and its calibration."""

import json
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

from .arrays import Array
from .limits import SignalLimits
from .preprocessing import Preprocessing
from .serialisation import from_json, to_json
from .spelling import Spelling
from .table import Category, Table
from .times import Times

FORMAT = 2
DESCRIPTION_FILE = "preprocessing.json"
NETWORK_NAME = "model"

NetworkFunction = Callable[[Array], Array]
"""From windows, as (window, step, channel), to outputs, as (window, output)."""
Networks = Mapping[str, NetworkFunction]
"""A model's networks by name, each loaded into some runtime."""
PredictionRow = tuple[object, ...]
"""A prediction, as a named tuple with the fields of its model's `header`, among them `status`."""


@dataclass(frozen=True, kw_only=True)
class InputContract:
    time_columns: tuple[str, ...]
    dated: bool
    """Whether time is dates, and not numbers."""
    signals: tuple[str, ...]
    headerless_columns: tuple[str, ...] = ()
    """Of a file that has no header."""
    categories: dict[str, Category] = field(default_factory=dict)
    """The signals that stand for a text."""
    limits: SignalLimits
    spelling: Spelling = field(default_factory=Spelling)

    @property
    def signal_columns(self) -> list[str]:
        texts = {name: category.column for name, category in self.categories.items()}
        return list(dict.fromkeys(texts.get(name, name) for name in self.signals))

    @property
    def columns(self) -> list[str]:
        """Those of the time and of the signals."""
        return list(dict.fromkeys([*self.time_columns, *self.signal_columns]))

    def read_times(self, table: Table, groups: Array | None = None) -> Times:
        columns = [table.find(column, "the model's time") for column in self.time_columns]
        times = table.times(columns, groups)
        if times.dated != self.dated:
            kind = "dates" if self.dated else "plain numbers"
            table.fail(f"{table.name}: give its times as the training data's, as {kind}")
        return times


@dataclass(frozen=True, kw_only=True)
class Member:
    """A model's prediction is the weighted sum of its members'."""

    kind: ClassVar[str]
    weight: float = 1.0

    @property
    def parameters(self) -> int:
        """Its own fitted numbers, counted. A network's weights are not its own, but its files'."""
        return 0


@dataclass(frozen=True, kw_only=True)
class NetworkMember(Member):
    network: str = NETWORK_NAME
    """Its weights are in `NETWORK.keras`, `NETWORK.tflite` and `NETWORK.onnx`."""


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    kind: ClassVar[str]
    """Its task's name, which is also that of the folder that defines it."""

    inputs: InputContract
    preprocessing: Preprocessing
    members: tuple[Member, ...]

    @property
    def network_names(self) -> list[str]:
        return [member.network for member in self.members if isinstance(member, NetworkMember)]

    @property
    def parameters(self) -> int:
        """Every fitted number in its predictions and intervals, except its networks' weights."""
        weights = len(self.members) if len(self.members) > 1 else 0
        of_members = sum(member.parameters for member in self.members)
        return self.preprocessing.parameters + of_members + weights

    @property
    @abstractmethod
    def header(self) -> tuple[str, ...]:
        """The fields of its predictions."""

    def at_level(self, percent: float) -> Self:
        """With intervals that hold this share. Raises a ValueError if it has none such."""
        raise ValueError("this model has only its 90% interval; leave out --level")

    def with_risk(self, within: str | float) -> Self:
        """With the risk of a failure in this time. Raises a ValueError if it cannot give that."""
        raise ValueError("only a model of the life left gives a risk; leave out --within")

    def with_spelling(self, spelling: Spelling) -> Self:
        return replace(self, inputs=replace(self.inputs, spelling=spelling))

    def with_options(self, level: float | None, within: str | float | None) -> Self:
        model = self if level is None else self.at_level(level)
        return model if within is None else model.with_risk(within)

    @abstractmethod
    def needs(self) -> list[str]:
        """What its input must be like, for the card."""

    @abstractmethod
    def predict_table(
        self, networks: Networks, table: Table, events: Table | None, every: bool
    ) -> list[PredictionRow]:
        """From its latest readings, or from `every` one."""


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
