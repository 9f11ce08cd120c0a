import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from searchrun.api.results import WORST_SCORE
from searchrun.search.calibration import calibrate
from searchrun.search.extrapolation import extrapolate
from tests.support import papers_curves, real_data

EPOCHS = np.arange(1, 31)


def test_extrapolation_predicts_the_papers_curves_better_than_their_lowest_value():
    curves = papers_curves(real_data("curves/ncmapss_100.csv"))
    predicted = np.array([extrapolate(curve[:15], 30) for curve in curves])
    errors, plain = (abs(p - curves[:, -1]) for p in (predicted, curves[:, :15].min(axis=1)))
    assert spearmanr(predicted, curves[:, -1]).statistic >= 0.95
    assert np.median(errors) <= min(0.2, np.median(plain))
    assert errors.max() <= min(2, plain.max())


@pytest.mark.parametrize(
    ("curve", "low", "high"),
    [
        pytest.param([7.0] * 15, 7, 7, id="flat"),
        pytest.param([0.0] * 15, 0, 0, id="perfect"),
        pytest.param([5.0 + epoch for epoch in range(15)], 11, 19, id="rising"),
        pytest.param([10, 14] * 7 + [10], 8, 10, id="noisy"),
        pytest.param([20, 12, 10], 8, 10, id="three points"),
        pytest.param([20, 12], 12, 12, id="two points"),
        pytest.param([22] * 12 + [21, 18, 12], 10, 12, id="a late fall"),
    ],
)
def test_extrapolation_is_sane_on_odd_curves(curve, low, high):
    assert low <= extrapolate(curve, 30) <= high


@pytest.mark.parametrize("pace", [3, 6, 12])
def test_extrapolation_moves_from_the_lowest_value_towards_the_end(pace):
    curve = 8 + 20 * np.exp(-EPOCHS / pace)
    assert curve[-1] <= extrapolate(curve[:15], 30) < curve[14]


@given(st.lists(st.floats(1e-3, 1e6), min_size=1, max_size=40), st.sampled_from([2**-20, 2**20]))
def test_extrapolation_is_positive_bounded_and_free_of_units(curve, unit):
    predicted = extrapolate(curve, 60)
    assert 0 < predicted <= max(curve)
    assert extrapolate([unit * error for error in curve], 60) == pytest.approx(unit * predicted)


def test_a_curve_that_has_reached_the_final_epoch_is_read_not_predicted():
    assert extrapolate([9, 7, 8, 6], 3) == 8


@pytest.mark.parametrize("curve", [[], [1, float("nan"), 1], [3, 2, -1]])
def test_extrapolation_refuses_what_is_no_curve(curve):
    with pytest.raises(ValueError, match="finite"):
        extrapolate(curve, 30)


def test_calibration_follows_a_rising_cubic():
    observed = [(score, 6 + score**3 / 100) for score in range(1, 11)]
    assert calibrate(4.5, observed) == pytest.approx(6 + 4.5**3 / 100, abs=1e-3)


scores = st.integers(10, 200).map(lambda tenths: tenths / 10) | st.just(WORST_SCORE)


@pytest.mark.filterwarnings("ignore::numpy.exceptions.RankWarning")
@given(st.lists(st.tuples(scores, st.floats(5, 50)), min_size=1, max_size=20))
def test_calibration_is_monotone_and_within_the_observed_errors(observed):
    estimates = [
        calibrate(score, observed) for score in (*np.geomspace(0.01, 999, 25), WORST_SCORE)
    ]
    errors = [error for _, error in observed]
    assert np.diff(estimates).min() >= -1e-9
    assert min(errors) - 1e-9 <= estimates[0]
    assert estimates[-1] == max(errors)
