from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchrun.api.genes import Range
from searchrun.api.tasks.custom import CustomGene
from searchrun.search.axes import axis_of

ends = st.floats(1e-9, 1e9) | st.floats(-1e9, -1e-9) | st.just(0.0)


@given(st.lists(ends, min_size=2, max_size=2, unique=True), st.booleans(), st.integers(0, 99))
def test_a_drawn_value_is_within_its_range_and_names_one_position(ends, log, seed):
    low, high = sorted(ends)
    axis = axis_of(Range(min=low, max=high, log=log and low > 0))
    value = axis.value(axis.draw(Random(seed)))
    assert low <= value <= high
    assert axis.value(axis.position(value)) == value


def test_a_range_is_continuous_and_one_of_whole_numbers_has_them_all():
    rng = Random(0)
    rate, count = (
        axis_of(Range(min=1e-5, max=1, log=True)),
        axis_of(Range(min=1, max=200, whole=True)),
    )
    rates = {rate.value(rate.draw(rng)) for _ in range(1000)}
    assert (len(rates) > 995, sum(r < 1e-4 for r in rates)) == (True, pytest.approx(200, abs=40))
    counts = Counter(count.value(count.draw(rng)) for _ in range(20_000))
    assert sorted(counts) == list(range(1, 201))
    assert (counts[1], counts[200]) == pytest.approx((100, 100), abs=30)


@pytest.mark.parametrize(("low", "high"), [(0.2, 0.4), (0.3, 9), (1, 2**64)])
@pytest.mark.parametrize("log", [False, True])
def test_any_range_of_whole_numbers_gives_one(low, high, log):
    axis = axis_of(CustomGene(name="x", min=low, max=high, log=log, type="integer").expand())
    value = axis.value(axis.draw(Random(0)))
    assert (type(value), low - 1 < value < high + 1) == (int, True)


@pytest.mark.parametrize(
    ("written", "sent_by_kubectl", "expanded"),
    [([1.0, 0.5], [1, 0.5], "[0.5, 1.0]"), ([1e3, "all"], [1000, "all"], "[1000, 'all']")],
)
def test_listed_numbers_have_one_type_however_they_arrive(written, sent_by_kubectl, expanded):
    for values in (written, sent_by_kubectl):
        assert repr(CustomGene(name="x", values=values).expand()) == expanded
