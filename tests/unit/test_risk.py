import numpy as np
import pytest

from searchrun_trainer.portable.rul.spans import read_span
from searchrun_trainer.portable.spelling import Spelling
from tests.laws import LAWS, baselines, lifetimes, predictions, watched


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Half of its units were still running."""
    rng = np.random.default_rng(0)
    fleet = watched(lifetimes(LAWS["rising"], 400, rng), rng.integers(30, 150, 400), rng, wear=3)
    return baselines(tmp_path_factory.mktemp("risk"), fleet)["boosting"].model


@pytest.fixture(scope="module")
def new_units(model):
    """Each reading's prediction, and its true life left."""
    rng = np.random.default_rng(1)
    lives = lifetimes(LAWS["rising"], 1200, rng)
    rows = [row for row in predictions(model, watched(lives, 120, rng, 3)) if row.status == "ok"]
    return np.array([(row.rul, lives[int(row.unit)] - int(row.time)) for row in rows]).T


@pytest.mark.parametrize("within", [3, 10, 25])
def test_a_risk_is_the_share_of_new_units_that_fail_in_that_time(model, new_units, within):
    predicted, left = new_units
    risks, failed = model.calibration.risks.risk(predicted, within), left <= within
    fifths = np.minimum(5 * risks, 4).astype(int)
    for fifth in range(5):
        chosen = fifths == fifth
        assert risks[chosen].mean() == pytest.approx(failed[chosen].mean(), abs=0.07)


def test_a_risk_grows_with_the_time_and_is_withheld_with_its_prediction(model):
    rng = np.random.default_rng(2)
    unit = watched(np.array([80]), 80, rng, wear=3)
    unit.loc[79, "heat"] = 1e6
    *usual, unfit = zip(*(predictions(model.with_risk(w), unit) for w in range(31)), strict=True)
    assert (np.diff([[row.risk for row in rows] for rows in usual]) >= 0).all()
    assert {row.risk for row in unfit} == {None}


def test_a_model_sees_no_further_than_its_cap(model):
    with pytest.raises(ValueError, match="sees only 30 ahead; lower --within"):
        model.with_risk("31")


@pytest.mark.parametrize(
    ("span", "form", "length"),
    [("30", "number", 30), (2.5, "number", 2.5), ("36h", None, 1.5), ("43200", "unix", 0.5)],
)
def test_a_span_is_in_days_or_in_the_times_own_units(span, form, length):
    assert read_span(span, Spelling(time_form=form), "--within") == length


@pytest.mark.parametrize(
    ("span", "form"), [("30d", "number"), ("30", None), ("-3", "number"), ("nan", "number")]
)
def test_a_span_of_the_wrong_form_is_refused(span, form):
    with pytest.raises(ValueError, match="so give --within in the form"):
        read_span(span, Spelling(time_form=form), "--within")
