import math
import random
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchrun.api.spec import Pbil
from searchrun.search.algorithm import random_search
from searchrun.search.algorithms import algorithm_of
from searchrun.search.front import find_front, hypervolume
from searchrun.search.nsga2 import _mutate, nsga2
from searchrun.search.space import Space
from tests.instant import grid, search

ALGORITHMS = {name: algorithm_of(name, Pbil()) for name in ("nsga2", "pbil", "random")}
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)


def trade_off(genes):
    return sum(genes.values()), sum((9 - value) ** 2 for value in genes.values())


@every_algorithm
@given(size=st.integers(2, 13), limit=st.integers(12, 36), seed=st.integers(0, 99))
def test_generations_are_full_and_within_the_size_limit(algorithm, size, limit, seed):
    space = grid(4, range(10), lambda genes: sum(genes.values()) <= limit)
    history, populations = search(algorithm, space, trade_off, size, 3, seed)
    assert [len(population.candidates) for population in populations] == [size] * 4
    assert max(map(sum, history)) <= limit


@every_algorithm
def test_the_given_generator_is_the_only_randomness(algorithm):
    before = random.getstate()
    first, second, other = (
        search(algorithm, grid(4, range(10)), trade_off, 7, 5, seed) for seed in (1, 1, 2)
    )
    assert first == second != other
    assert random.getstate() == before


@every_algorithm
def test_a_failed_candidate_is_never_a_parent(algorithm):
    def objectives(genes):
        return None if genes["x0"] < 5 else trade_off(genes)

    history, populations = search(algorithm, grid(4, range(10)), objectives, 8, 6)
    assert None in history.values()
    assert all(history[parent] for population in populations for parent in population.parents)


@pytest.mark.parametrize("shape", [math.sqrt, lambda ratio: ratio**2], ids=["ZDT1", "ZDT2"])
def test_nsga2_nears_the_known_front(shape):
    def zdt(genes):
        first, *rest = genes.values()
        g = 1 + 9 * sum(rest) / len(rest)
        return first, g * (1 - shape(first / g))

    def distance(algorithm):
        """From each point of the true front to the nearest one found, on average."""
        history, _ = search(algorithm, grid(10, np.linspace(0, 1, 51).tolist()), zdt, 60, 700)
        found = np.array(find_front(history.values(), tuple))
        true = np.array([(x, 1 - shape(x)) for x in np.linspace(0, 1, 51)])
        return np.linalg.norm(true[:, None] - found, axis=2).min(axis=1).mean()

    assert distance(nsga2) < 0.03
    assert distance(random_search) > 0.5


def test_a_mutated_gene_is_uniform_over_its_own_values():
    space, rng = Space({"layers": [*range(3, 9)], "filters": [*range(5, 26)]}), Random(0)
    counts = np.bincount([_mutate((0, 0), space, rng)[0] for _ in range(15_000)])
    assert counts[1:] == pytest.approx([1000] * 5, rel=0.1)


@given(limit=st.integers(0, 12), seed=st.integers(0, 99))
def test_sampling_finds_every_allowed_candidate_and_then_none(limit, seed):
    space = grid(3, range(5), lambda genes: sum(genes.values()) <= limit)
    allowed = {c for c in product(range(5), repeat=3) if sum(c) <= limit}
    drawn = space.sample(1000, (), Random(seed))
    assert sorted(drawn) == sorted(allowed)
    assert space.exhausted(drawn)
    assert not space.exhausted(drawn[:-1])


@every_algorithm
def test_a_gene_exists_only_under_its_condition(algorithm):
    values = {"kind": ["a", "b"], "depth": [1, 2, 3], "deep": [0, 1]}
    space = Space(values, conditions={"depth": {"kind": ["b"]}, "deep": {"depth": [3]}})
    history, _ = search(algorithm, space, lambda genes: (len(genes),), 6, 8)
    legal = [("a",), ("b", 1), ("b", 2), ("b", 3, 0), ("b", 3, 1)]
    assert sorted(tuple(space.genes(candidate).values()) for candidate in history) == legal
    assert space.exhausted(history)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6))))
def test_the_front_is_what_nothing_dominates(points):
    beaten = {a for a in points for b in points if b != a and b[0] <= a[0] and b[1] <= a[1]}
    assert find_front(points, tuple) == sorted(set(points) - beaten)


def test_hypervolume_is_the_dominated_share_of_the_box():
    assert hypervolume([(5, 100), (2, 300), (11, 1)], (10, 400)) == pytest.approx(0.45)
    assert hypervolume([(11, 1)], (10, 400)) == hypervolume([], (10, 400)) == 0
