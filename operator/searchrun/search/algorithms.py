"""The algorithms by name."""

from functools import partial

from searchrun.api.spec import Pbil
from searchrun.api.tasks.base import AlgorithmName
from searchrun.search.algorithm import Algorithm, random_search
from searchrun.search.nsga2 import nsga2
from searchrun.search.pbil import pbil


def algorithm_of(name: AlgorithmName, settings: Pbil) -> Algorithm:
    """`bayesian` draws at random for as long as it has nothing to fit a model to."""
    breeding: dict[str, Algorithm] = {"nsga2": nsga2, "pbil": partial(pbil, settings)}
    return breeding.get(name, random_search)
