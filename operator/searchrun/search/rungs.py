"""The lengths of training at which candidates are compared."""

from bisect import bisect_right
from collections.abc import Callable

from searchrun.api.genes import Genes
from searchrun.api.records import Trial


class Rungs:
    def __init__(self, epochs: Callable[[Genes], list[int]], usual: Genes) -> None:
        self.epochs = epochs
        """Of a candidate, on each rung."""
        self.usual = epochs(usual)
        self.top = len(self.usual) - 1
        self.progress = [(rung / self.top if self.top else 1.0) for rung in range(self.top + 1)]
        """From 0 at the first rung to 1 at the last."""

    def of(self, genes: Genes, epochs: int) -> int:
        return max(0, bisect_right(self.epochs(genes), epochs) - 1)

    def reached(self, trial: Trial) -> int:
        return self.top if trial.mode == "full" else self.of(trial.genes, len(trial.curve))

    def values(self, trial: Trial) -> dict[float, float]:
        """The first objective on each rung reached, by that rung's progress."""
        lengths = self.epochs(trial.genes)[: self.reached(trial) + 1]
        return {at: trial.curve[:n][-1] for at, n in zip(self.progress, lengths, strict=False)}
