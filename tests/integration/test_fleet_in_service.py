"""A fleet with running units, from the search to alarms, a refit and its evaluation."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.integration.test_ensemble_models import ONE_SHAPE, card_of
from tests.integration.test_models import by_script, exported, table_of
from tests.laws import LAWS, lifetimes, watched
from tests.support import manifest, searchrun

SPEC = {
    "data": {"uri": "fleet.csv"},
    "rul": {
        "events": {"column": "failure"},
        "cap": 30,
        "alarm": {"leadTime": 3, "failureCost": 10, "replacementCost": 1},
    },
    "search": {
        "population": 3,
        "generations": 0,
        "space": ONE_SHAPE | {"signals": {"values": [1]}, "jitter": {"values": [0.2]}},
    },
    "evaluation": {"strategy": "full", "epochs": 8},
}


def fleet(count, seed, running=True, first=0):
    rng = np.random.default_rng(seed)
    lives = 10 + lifetimes(LAWS["rising"], count, rng)
    table = watched(lives, rng.integers(50, 160, count) if running else 1000, rng, wear=6)
    return table.assign(unit=table.unit + first, draught=rng.normal(size=len(table)).round(3))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    fleet(60, 0).to_csv(folder / "fleet.csv", index=False)
    fleet(40, 1, running=False).to_csv(folder / "new.csv", index=False)
    run = exported(folder, manifest("fleet", SPEC))
    searchrun("export", *run.where, "--out", folder / "network", "--pick", "network", check=True)
    return run


def evaluated(*arguments):
    done = searchrun("evaluate", *arguments, "-o", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_predict_gives_risks_and_alarms_as_the_script_does_and_needs_no_dropped_sensor(run):
    network, today = run.folder / "network", run.folder / "today.csv"
    fleet(30, 2).drop(columns="draught").to_csv(today, index=False)
    predicted = table_of(searchrun("predict", network, today, "--within", "10"))
    assert list(predicted)[-3:] == ["status", "risk", "alarm"]
    assert (predicted.alarm == (predicted.rul <= card_of(network)["alarm"]["threshold"])).all()
    assert (
        predicted.risk[predicted.rul < 4].min()
        > 0.9
        > 0.1
        > predicted.risk[predicted.rul > 25].max()
    )
    scripted = by_script(network, today, "litert", "--within", "10")
    pd.testing.assert_frame_equal(scripted, predicted, atol=1e-3)
    refused = searchrun("predict", network, today, "--within", "10d")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "give --within in the form 125" in refused.stderr


def test_the_card_and_the_report_show_what_a_planner_asks(run):
    card = card_of(run.folder / "network")
    assert next(iter(card["importance"])) == "heat"
    assert card["alarm"]["onAlarm"]["cost"] < 0.7 * card["alarm"]["atFixedAge"]["cost"]
    assert 0 < card["tested"]["estimated"] == run.status["best"]["estimated"]
    searchrun("report", *run.where, "--out", page := run.folder / "report.html", check=True)
    for title in ("over its life", "by life left", "The alarm", "Which signals matter"):
        assert title in page.read_text()


def test_evaluate_gives_the_error_of_predicts_own_rows(run):
    new = run.folder / "new.csv"
    rows = table_of(searchrun("predict", run.model, new, "--all"))
    true = np.minimum(rows.groupby("unit").time.transform("max") - rows.time, 30)
    rows = rows.assign(true=true).query("status == 'ok'")
    answer = evaluated(run.model, new)
    assert answer["count"] == len(rows)
    assert answer["error"] == pytest.approx(np.sqrt(np.mean((rows.rul - rows.true) ** 2)), rel=1e-4)
    inside = rows.true.between(rows.lower, rows.upper)
    assert answer["coverage"] == pytest.approx(inside.mean(), abs=1e-3)
    assert answer["alarm"]["onAlarm"]["caught"] >= 38
    assert max(abs(drift["shift"]) for drift in answer["drift"]) < 0.3

    pd.read_csv(new).query("cycle <= 90").to_csv(cut := run.folder / "cut.csv", index=False)
    young = rows.query("time <= 90")
    expected = np.sqrt(np.mean((young.rul - young.true) ** 2))
    assert evaluated(run.model, cut)["error"] == pytest.approx(expected, rel=0.25)


def test_a_refit_is_set_against_the_old_model_on_what_neither_has_learned(run, tmp_path):
    old, new = run.folder / "network", tmp_path / "new"
    drifted = fleet(60, 3).drop(columns="draught").assign(heat=lambda t: t.heat + 3)
    drifted.query("unit < 35").to_csv(tmp_path / "some.csv", index=False)
    drifted.to_csv(tmp_path / "all.csv", index=False)
    searchrun("refit", old, tmp_path / "some.csv", "--out", new, check=True)

    answer = evaluated(new, old, tmp_path / "all.csv")
    assert answer["count"] == answer["other"]["count"] <= (drifted.unit >= 35).sum()
    assert answer["difference"][1] < 0
    assert f"{(drifted.unit < 35).sum():,} predictions: a model has learned" in answer["leftOut"][0]
    text = searchrun("evaluate", new, old, tmp_path / "all.csv").stdout
    assert f"{new} is better than {old}" in text
    assert f"{old}: heat has drifted" in text

    done = searchrun("evaluate", new, tmp_path / "some.csv")
    assert done.returncode == 2
    assert "no predictions can be scored, as a model has learned from them" in done.stderr
