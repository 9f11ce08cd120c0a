"""`strategy: score`: candidates are judged by their training-free score alone."""

from searchrun.api.genes import Genes
from searchrun.search.strategies.base import Strategy


class Score(Strategy):
    def first_epochs(self, genes: Genes, generation: int) -> int:
        return 0
