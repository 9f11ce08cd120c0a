"""From a search with a device's limits to its firmware, by the commands that users call."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.firmware.machines import WARNINGS, Command, Device, Do, make, static_sizes
from tests.fleets import columns, gearboxes
from tests.integration.test_models import exported, table_of
from tests.shops import TASK, shops
from tests.support import manifest, run_file, searchrun, trials_of
from tests.testbed.programs import run

LIMITS = {"maxFlashBytes": 9500, "maxRamBytes": 1600, "maxOperations": 6000}
SEARCH = {
    "population": 6,
    "generations": 0,
    "space": {"kernel": {"values": [1]}, "filters": {"values": [5]}},
}
TRAINING = {"strategy": "full", "epochs": 8}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    columns(gearboxes()).to_csv(folder / "data.csv", index=False)
    search = SEARCH | LIMITS | {"sizeObjective": "flashBytes", "weights": "int8"}
    return exported(
        folder, manifest("fleet", data={"uri": "data.csv"}, search=search, evaluation=TRAINING)
    )


def compiled(model, out, *options):
    done = searchrun("compile", model, "--out", out, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def passes_its_self_test(folder):
    run("cc", *WARNINGS, "self_test.c", "model.c", "-lm", "-o", "self_test", cwd=folder)
    return "checks passed" in run("./self_test", cwd=folder)


def test_the_front_is_of_flash_and_all_that_was_tried_is_within_the_limits(fleet):
    front = fleet.status["front"]
    flash = [member["footprint"]["flashBytes"] for member in front]
    assert len(front) > 1
    assert flash == sorted(set(flash))
    for member in front:
        assert all(
            count <= LIMITS[f"max{name[0].upper()}{name[1:]}"]
            for name, count in member["footprint"].items()
        )
    assert "boosting" not in [member["id"] for member in front]
    trials = trials_of("fleet", "--store", fleet.folder / "store")
    assert 0 < max(trial["ramBytes"] for trial in trials) <= LIMITS["maxRamBytes"]
    assert max(trial["genes"]["window"] for trial in trials) < 100


def test_the_card_and_the_report_show_the_footprint_and_the_cost_of_eight_bits(fleet):
    best = fleet.status["best"]
    assert best["int8TestError"] == pytest.approx(best["testError"], rel=0.02)
    assert best["int8TestError"] != best["testError"]
    flash = f"{best['footprint']['flashBytes']:,}"
    assert f"{flash} bytes of flash" in (fleet.model / "README.md").read_text()
    searchrun("report", "fleet", "--store", "store", cwd=fleet.folder, check=True)
    assert flash in (fleet.folder / "fleet.html").read_text()


def test_no_model_of_the_front_breaks_a_limit_once_linked(fleet, tmp_path):
    life = gearboxes(1, seed=5)
    for member in fleet.status["front"]:
        model, out = tmp_path / member["id"], tmp_path / f"{member['id']}-c"
        searchrun(
            "export",
            "fleet",
            "--store",
            fleet.folder / "store",
            "--pick",
            member["id"],
            "--out",
            model,
        )
        compiled(model, out)
        signals = json.loads((model / "preprocessing.json").read_text())["model"]["inputs"][
            "signals"
        ]
        pushes = [
            Command(Do.PUSH, *row) for row in zip(life.cycle, life[signals].to_numpy(), strict=True)
        ]
        linked = Device(out).linked([Command(Do.RESET), *pushes, Command(Do.PREDICT)])
        assert linked.flash_bytes <= member["footprint"]["flashBytes"]
        assert linked.ram_bytes <= member["footprint"]["ramBytes"]


def test_the_example_program_prints_what_predict_does(fleet, tmp_path):
    compiled(fleet.model, tmp_path / "c", "--weights", "float32")
    life = columns(gearboxes(1, seed=5))
    life.loc[30, "oil_bar"] = np.nan
    life.to_csv(tmp_path / "life.csv", index=False)
    wanted = table_of(searchrun("predict", fleet.model, tmp_path / "life.csv", "--all"))
    signals = json.loads((fleet.model / "preprocessing.json").read_text())["model"]["inputs"][
        "signals"
    ]
    lines = life[["cycle", *signals]].to_csv(sep=" ", na_rep="nan", header=False, index=False)
    run("cc", *WARNINGS, "example.c", "model.c", "-lm", "-o", "example", cwd=tmp_path / "c")
    printed = pd.Series(run("./example", input=lines, cwd=tmp_path / "c").splitlines())
    numbers = printed.str.extract(r"(.*): (.*) \((.*) to (.*)\)").astype(float)
    assert numbers.to_numpy() == pytest.approx(
        wanted[["time", "rul", "lower", "upper"]].to_numpy(), abs=0.01
    )


def test_the_self_test_passes_on_the_device_and_fails_for_another_model(fleet, tmp_path):
    said = compiled(fleet.model, tmp_path / "c", "--replay", fleet.folder / "data.csv")
    assert "with eight bits" in said
    assert list((tmp_path / "c").glob("*.int8.tflite"))
    assert passes_its_self_test(tmp_path / "c")
    assert "16 of 16 checks passed" in make(tmp_path / "c", "self-test")
    assert static_sizes(tmp_path / "c")[0] <= LIMITS["maxFlashBytes"]

    source = tmp_path / "c/model.c"
    source.write_text(source.read_text().replace("float predicted = 0;", "float predicted = 1;"))
    with pytest.raises(Exception, match=r"self-test: [0-9] of 16"):
        passes_its_self_test(tmp_path / "c")


@pytest.mark.parametrize(
    ("options", "damaged", "message"),
    [
        (["--level", "80"], None, "only its 90% interval"),
        (["--events", "events.csv"], None, "--replay"),
        (["--replay", "absent.csv"], None, "absent.csv"),
        ([], "*.onnx", "is damaged"),
    ],
)
def test_what_cannot_be_compiled_gets_a_message_and_no_files(
    fleet, tmp_path, options, damaged, message
):
    shutil.copytree(fleet.model, tmp_path / "model")
    for path in (tmp_path / "model").glob(damaged or "none"):
        path.write_bytes(path.read_bytes()[:200])
    done = searchrun("compile", "model", "--out", "c", *options, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert not (tmp_path / "c").exists()


def test_a_limit_that_no_network_meets_is_named(fleet):
    search = SEARCH | {"maxRamBytes": 100}
    done = run_file(fleet.folder, manifest("tight", data={"uri": "data.csv"}, search=search))
    assert done.returncode == 2
    assert "bytes of RAM; raise search.maxRamBytes" in done.stderr


def test_many_series_within_a_limit_on_operations_compile_and_pass_their_self_test(tmp_path):
    """The backbone with the fewest parameters, which runs once for each step, is over the limit."""
    shops(6).to_csv(tmp_path / "data.csv", index=False)
    search = {
        "population": 2,
        "generations": 0,
        "maxOperations": 9000,
        "sizeObjective": "operations",
    }
    search["space"] = {"backbone": {"values": ["step-mlp", "linear"]}, "lags": {"values": [7]}}
    resource = manifest(
        "shops", data={"uri": "data.csv"}, forecast=TASK, search=search, evaluation=TRAINING
    )
    found = exported(tmp_path, resource)
    assert {t["genes"]["backbone"] for t in trials_of("shops", "--store", tmp_path / "store")} == {
        "linear"
    }
    operations = [member["footprint"]["operations"] for member in found.status["front"]]
    assert operations == sorted(operations)
    assert operations[-1] <= 9000
    compiled(found.model, tmp_path / "c", "--replay", tmp_path / "data.csv", "--level", "80")
    assert "80% intervals" in (tmp_path / "c/model.h").read_text()
    assert passes_its_self_test(tmp_path / "c")
