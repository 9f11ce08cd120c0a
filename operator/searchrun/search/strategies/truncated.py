"""`strategy: truncated`: candidates are judged by their error after a short trial."""

import math

from searchrun.api.genes import Genes
from searchrun.search.strategies.base import Strategy


class Truncated(Strategy):
    def first_epochs(self, genes: Genes, generation: int) -> int:
        full = self.plan.training.full_epochs(genes)
        short = self.plan.spec.evaluation.short_epochs or math.ceil(full / 2)
        return min(short, full)
