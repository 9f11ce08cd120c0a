"""`strategy: full`: every candidate is trained in full."""

from searchrun.api.genes import Genes
from searchrun.search.strategies.base import Strategy


class Full(Strategy):
    def first_epochs(self, genes: Genes, generation: int) -> int:
        return self.plan.training.full_epochs(genes)
