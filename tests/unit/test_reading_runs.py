"""Reports, comparisons and picks, from the records of instant runs."""

import base64
import re
from html.parser import HTMLParser
from random import Random

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun.api.results import Trained
from searchrun.api.status import Baseline
from searchrun.client import Run
from searchrun.client.compare import compare_runs, expand_group, significance
from searchrun.report.analysis import gene_importance, milestones
from searchrun.report.verdict import better_baseline
from searchrun_trainer.selection import testing
from searchrun_trainer.training.losses import squared_error
from tests.fleets import columns, gearboxes
from tests.instant import InstantRunner, answer, finished, small
from tests.predicting import saved
from tests.preparing import prepared
from tests.support import example, make_spec


def figures(page):
    return re.findall(r'<img alt="([^"]+)"', page)


def test_a_report_is_there_midway_and_holds_more_at_the_end():
    runner, spec = InstantRunner(), small(search={"algorithm": "pbil", "population": 20})
    while runner.step(spec).phase != "Finishing":
        if len(runner.statuses) in (2, 12):
            assert "Searching" in Run(runner.ledger).report()
        runner.end_a_job()
    runner.run(spec)
    page = Run(runner.ledger).report()
    assert len(figures(page)) == 8
    assert "PBIL's probabilities" in page
    assert not re.search(r"(src|href)=\"(?!data:)", page)


def test_the_last_milestone_is_the_status_and_the_gene_that_matters_is_found():
    records = Run(finished(small("full", search={"population": 30})).ledger).records
    last = milestones(records)[-1]
    assert (round(last.hypervolume, 4), last.seconds) == (
        records.status.hypervolume,
        records.status.cost.trainer_seconds,
    )
    assert next(iter(gene_importance(records.trials))) == "filters"


def test_users_text_stays_text():
    text, tags = "<script>alert(1)</script>", []

    def trainer(request):
        outcome = answer(request)
        return (
            outcome.replace(description=text, details={text: text})
            if request.kind == "prepare"
            else outcome
        )

    class Parser(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)

    Parser().feed(page := Run(finished(small(), trainer=trainer).ledger).report())
    assert ("script" in tags, page.count("&lt;script&gt;")) == (False, 3)
    assert base64.b64decode(re.findall(r'base64,([^"]+)', page)[0]).count(b"<svg") == 1


def test_export_picks_says_when_a_baseline_wins_and_overwrites_nothing(tmp_path):
    def trainer(request):
        strong = (Baseline(name="mean", validation_error=1),)
        return (
            answer(request).replace(baselines=strong)
            if request.kind == "prepare"
            else answer(request)
        )

    runner = finished(small("full", search={"population": 20}), trainer=trainer)
    run = Run(runner.ledger)
    for exported in (
        *run.records.finished.models.values(),
        *run.records.finished.baselines.values(),
    ):
        runner.store.put(f"{exported.folder}/card.json", exported.folder.encode())
    ids = [member.id for member in run.status.front]
    picks = {
        pick: run.export(tmp_path / pick, pick)
        for pick in ("smallest", "best", "knee", ids[1][:8], "mean")
    }
    assert [e.name for e in picks.values()] == [ids[0], ids[-1], picks["knee"].name, ids[1], "mean"]
    assert picks["knee"].name in ids[1:-1]
    assert picks["best"].advice.endswith("add --pick mean.")
    with pytest.raises(UserError, match="is not an empty folder"):
        run.export(tmp_path / "best", "smallest")
    assert (tmp_path / "best/card.json").read_text().endswith(ids[-1])
    with pytest.raises(UserError, match="has no model worst; pick one of best, knee"):
        run.export(tmp_path / "other", "worst")


def test_groups_get_kruskal_wallis_and_then_corrected_pairs():
    low, high = (
        [(seed, base + seed * step) for seed in range(8)] for base, step in ((1, 0.1), (3, 0.2))
    )
    apart = [(seed + 50, error + 9) for seed, error in low]
    tests = {
        t.groups: (t.name, t.p)
        for t in significance({"a": low, "b": high, "c": apart, "one": low[:1]})
    }
    assert tests == {
        ("a", "b", "c"): ("Kruskal-Wallis", pytest.approx(3.57e-5, rel=0.01)),
        ("a", "c"): ("Mann-Whitney", pytest.approx(3 * 2 / 12870)),
        ("b", "c"): ("Mann-Whitney", pytest.approx(3 * 2 / 12870)),
        ("a", "b"): ("Wilcoxon", pytest.approx(2 / 256)),
    }
    assert [test.p for test in significance(dict.fromkeys("abc", ((0, 1), (1, 1))))] == [1] * 4


def test_a_group_is_names_and_patterns_of_finished_runs():
    assert expand_group("c*,mlp-1", ["cnn-0", "cnn-1", "mlp-0", "mlp-1"]) == [
        "cnn-0",
        "cnn-1",
        "mlp-1",
    ]
    with pytest.raises(UserError, match="no run is called x"):
        expand_group("x", ["cnn-0"])
    records = Run(finished(small()).ledger).records
    assert compare_runs({"a": [records]}).groups[0].mean == 9


@settings(max_examples=15, phases=[Phase.generate])
@given(
    values=st.lists(
        st.floats(-1e30, 1e30) | st.sampled_from([0.0, 1.0, 1e-300]), min_size=1, max_size=5
    ),
    objectives=st.integers(1, 3),
    algorithm=st.sampled_from(["nsga2", "pbil"]),
)
def test_whatever_a_custom_trainer_reports_the_run_ends_with_a_report(
    values, objectives, algorithm
):
    def trainer(request):
        if request.kind != "trial":
            return answer(request).replace(baselines=() if request.kind == "prepare" else {})
        rng = Random(request.genes["rate"])
        reports = [rng.choices(values, k=objectives) for _ in range(request.epochs)]
        curves = dict(zip("abc", zip(*reports, strict=True), strict=False))
        return Trained(curves=curves, checkpoint="stored")

    custom = {"objectives": [{"name": name} for name in "abc"[:objectives]]}
    spec = make_spec(base=example("shell")["spec"], custom=custom, search={"algorithm": algorithm})
    run = Run(finished(spec, trainer=trainer).ledger)
    assert run.status.phase == "Succeeded"
    assert "The front" in figures(run.report())


def test_no_advice_rests_on_test_errors():
    status = finished(small()).statuses[-1]
    lucky = status.baselines[0].replace(test_error=0.1)
    assert better_baseline(status.replace(baselines=(lucky,)), status.best.validation_error) is None


@pytest.mark.parametrize("units", [1, 4, 5])
def test_few_test_units_give_no_interval_and_no_verdict(units):
    actual = np.arange(40.0)[:, None]
    predicted = np.dstack([1.1 * actual, actual - 9, actual + 9])
    losses = squared_error(predicted[..., 0], actual)
    scored = testing.TestPredictions(actual, predicted, np.arange(40) % units, losses)
    report = scored.report("", baseline=scored)
    assert report.tested.test_error == pytest.approx(np.mean((0.1 * actual) ** 2))
    assert bool(report.tested.test_interval) == bool(report.against_baseline) == (units == 5)


def test_runs_compare_across_seeds_and_signals_but_not_across_labels(tmp_path):
    def records(fleet, **changes):
        subject = prepared(saved(tmp_path, columns(fleet)), **changes).subject

        def trainer(request):
            outcome = answer(request)
            return outcome.replace(subject=subject) if request.kind == "prepare" else outcome

        return Run(finished(small(), trainer=trainer).ledger).records

    first = records(gearboxes())
    alike = records(gearboxes(), seed=1, rul={"signals": ["oil_bar"]})
    assert len(compare_runs({"a": [first], "b": [alike]}).groups) == 2
    for other in (records(gearboxes(seed=1)), records(gearboxes(), rul={"cap": 30})):
        with pytest.raises(UserError, match="differ in their data, labels or horizon"):
            compare_runs({"a": [first], "b": [other]})
