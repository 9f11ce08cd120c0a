import json

import pytest

from searchrun.api.base import UserError
from searchrun.api.resource import load_resource
from tests.support import example, make_spec, manifest
from tests.testbed.programs import ROOT
from tests.wrong_specs import WRONG_SPECS


@pytest.mark.parametrize(("changes", "field"), WRONG_SPECS, ids=str)
def test_a_wrong_spec_is_refused_with_the_fields_name(tmp_path, changes, field):
    (file := tmp_path / "run.yaml").write_text(json.dumps(manifest(**changes)))
    with pytest.raises(UserError, match=f"run.yaml: spec.{field}"):
        load_resource(file)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("spec: [", "is not valid YAML"),
        ("", "holds 0 documents"),
        ("a: 1\n---\nb: 2", "holds 2 documents"),
        ("kind: Job", "kind: Input should be 'SearchRun'"),
        (json.dumps(manifest("Not/A/Name")), "metadata.name"),
    ],
)
def test_a_file_that_is_no_searchrun_is_refused(tmp_path, text, cause):
    (file := tmp_path / "run.yaml").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_resource(file)


@pytest.mark.parametrize("path", sorted(ROOT.glob("manifests/examples/*")), ids=lambda p: p.name)
def test_every_example_is_valid_and_named_as_its_file(path):
    assert load_resource(path).metadata.name == path.stem


@pytest.mark.parametrize(
    ("name", "gene", "values"),
    [
        ("dense", {"min": 50, "max": 75, "step": 10}, [50, 60, 70]),
        ("kernel", {"values": [9, 3, 9]}, [3, 9]),
        ("batchSize", {"min": 8, "max": 8}, [8]),
        ("learningRate", {"min": 1e-4, "max": 1e-3}, [1e-4, 1.78e-4, 3.16e-4, 5.62e-4, 1e-3]),
        ("learningRate", {"min": 0.01, "max": 0.01}, [0.01]),
    ],
)
def test_a_gene_expands_to_ascending_values(name, gene, values):
    assert make_spec(search={"space": {name: gene}}).search.space.expand() == {name: values}


def test_only_immutable_fields_identify_a_run():
    identity = make_spec().identity
    assert make_spec(search={"generations": 99}, execution={"parallelism": 7}).identity == identity
    assert make_spec(seed=0, search={"population": 20}).identity == identity
    assert make_spec(seed=1).identity != identity
    assert make_spec(execution={"cpus": 2}).identity != identity


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"search": {"space": {"period": {"values": [7]}}}}, "search.space.period is not among"),
        ({"search": {"initial": [{"depth": 3}]}}, "depth is no gene of this task"),
        (
            {"custom": {"genes": [{"name": "a", "values": [1], "when": {"b": [1]}}]}},
            "no earlier gene b",
        ),
        ({"custom": {"genes": [{"name": "a", "values": [1]}] * 2}}, "gene a is listed twice"),
    ],
)
def test_genes_that_do_not_fit_the_task_are_named(changes, message):
    base = example("shell")["spec"] if "custom" in changes else {}
    with pytest.raises(ValueError, match=message):
        make_spec(base=base, **changes)
