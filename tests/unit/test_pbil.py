from collections import Counter
from functools import partial
from itertools import pairwise, product
from random import Random
from statistics import mean

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import wilcoxon

from searchrun.api.spec import Pbil
from searchrun.api.tasks.backbones import BACKBONES
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.forecast import ON_LAGS, Forecast
from searchrun.search.algorithm import History, Population, random_search
from searchrun.search.gray import decode, encode, width
from searchrun.search.pbil import pbil
from searchrun.search.space import Space
from tests.instant import finished, grid, search, small

USUAL = partial(pbil, Pbil())


def test_the_papers_example_decodes_to_52():
    values = range(20, 65, 4)
    assert values[decode((1, 1, 0, 0), [len(values)])[0]] == 52
    assert [width(size) for size in (1, 2, 3, 4, 5)] == [0, 1, 2, 2, 3]


@given(st.integers(1, 140))
def test_every_value_has_one_or_two_codes_and_its_neighbour_is_a_bit_away(size):
    codes = Counter(decode(bits, [size])[0] for bits in product((0, 1), repeat=width(size)))
    assert (set(codes), max(codes.values()) <= 2) == (set(range(size)), True)
    bits = [encode((position,), [size]) for position in range(size)]
    assert [decode(code, [size])[0] for code in bits] == list(range(size))
    assert all(sum(a != b for a, b in zip(*pair, strict=True)) == 1 for pair in pairwise(bits))


@given(st.data(), st.sampled_from([None, *BACKBONES]), st.sampled_from(["paper", "default"]))
def test_every_bit_string_is_a_legal_forecaster(data, model, preset):
    assume(preset == "default" or model not in ON_LAGS)
    task, shape = Forecast(model=model), DataShape(windows=300, periods=(7, 52))
    space = Space(task.resolve(preset).space(shape), conditions=task.gene_conditions)
    length = sum(map(width, space.sizes))
    bits = data.draw(st.lists(st.integers(0, 1), min_size=length, max_size=length))
    assert task.network(space.genes(decode(bits, space.sizes)), shape).parameters > 0


def test_the_best_pull_and_the_worst_pushes_where_it_differs_from_the_best():
    history = {(1, 1, 0): (1.0,), (1, 0, 0): (2.0,), (0, 0, 1): (3.0,), (0, 1, 0): None}
    previous = Population(tuple(history), probabilities=(0.5,) * 3)
    settings = Pbil(best=2, mutation_probability=0)
    learned = pbil(
        settings, grid(3, (0, 1)), 4, previous, History(history, history), Random(0)
    ).probabilities
    assert learned == pytest.approx((0.55 + 0.075 * 0.45, 0.5, 0.45))


@pytest.mark.parametrize("seed", range(20))
def test_pbil_solves_onemax(seed):
    history, _ = search(USUAL, grid(32, (0, 1)), lambda g: (32 - sum(g.values()),), 25, 50, seed)
    assert min(history.values()) == (0,)


def test_pbil_beats_random_search_on_a_rugged_function():
    def rastrigin(genes):
        """Its many valleys lie at every fourth value."""
        return (sum(((x - 40) / 8) ** 2 + 10 * (x % 4 > 0) for x in genes.values()),)

    def best(algorithm):
        runs = (
            search(algorithm, grid(6, range(64)), rastrigin, 25, 30, seed) for seed in range(20)
        )
        return [min(history.values())[0] for history, _ in runs]

    ours, theirs = best(USUAL), best(random_search)
    assert mean(ours) < 0.7 * mean(theirs)
    assert wilcoxon(ours, theirs).pvalue < 0.001


def test_each_generation_records_the_vector_that_it_was_drawn_from():
    generations = finished(small("full", search={"algorithm": "pbil"})).ledger.generations
    first, *later = (generation.probabilities for generation in generations.values())
    assert first == (0.5,) * (3 + 5 + 5 + 4)
    assert len({first, *later}) == 4
