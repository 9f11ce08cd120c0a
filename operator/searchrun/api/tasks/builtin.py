"""What the tasks of SearchRun's own trainer share: a candidate is a network."""

from abc import abstractmethod
from typing import Self

from searchrun.api.base import UserError
from searchrun.api.genes import Genes
from searchrun.api.keys import MODEL_FILE
from searchrun.api.layers import Network
from searchrun.api.objectives import (
    COUNT_TITLES,
    COUNTED,
    FLASH_BYTES,
    OPERATIONS,
    PARAMETERS,
    RAM_BYTES,
    Metrics,
)
from searchrun.api.tasks.base import DataShape, Task

_SECONDS_TO_SCORE = 0.05
_SECONDS_TO_START = 0.1
_SECONDS_A_STEP = 4e-5
_COST_A_SECOND = 3e10


class BuiltinTask(Task):
    """Its other half is the trainer's folder `tasks/NAME`."""

    counted = (*COUNTED, FLASH_BYTES, RAM_BYTES, OPERATIONS)
    has_score = True
    metric_is_error = True

    @abstractmethod
    def network(self, genes: Genes, shape: DataShape) -> Network: ...

    @abstractmethod
    def for_refit(self, events: str | None, all_failed: bool) -> Self:
        """For today's data and table of events, with none of it held out for a test."""

    def with_events(self, uri: str | None) -> Self:
        """With today's table of events, which must be given just if the task reads one."""
        if uri:
            raise UserError("this model reads no table of events; see --events")
        return self

    @property
    def gene_names(self) -> frozenset[str]:
        return frozenset(self.resolve("default").space(DataShape()))

    @property
    def metric_title(self) -> str:
        return self.metric.upper()

    def count(self, genes: Genes, shape: DataShape) -> Metrics:
        network = self.network(genes, shape)
        counts: Metrics = {name: count(network) for name, count in COUNTED.items()}
        switched = [n for gene, n in shape.switched_parameters.items() if genes.get(gene)]
        counts[PARAMETERS] += shape.other_parameters + sum(switched)
        return counts

    def modelled_seconds(self, genes: Genes, shape: DataShape, epochs: int) -> float:
        if not epochs:
            return _SECONDS_TO_SCORE
        training_cost = self.network(genes, shape).training_cost
        steps = shape.windows / shape.folds / int(genes["batchSize"])  # the folds share them
        epoch = steps * _SECONDS_A_STEP + shape.windows * training_cost / _COST_A_SECOND
        return _SECONDS_TO_SCORE + _SECONDS_TO_START + epochs * epoch

    def listed_objectives(self, objectives: Metrics) -> Metrics:
        """The error and the sizes have fields of their own."""
        own_fields = (self.metric, *COUNT_TITLES)
        return {name: value for name, value in objectives.items() if name not in own_fields}

    def model_key(self, folder: str) -> str:
        return f"{folder}/{MODEL_FILE}"
