"""Installing into an empty environment, away from the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import example, status_of
from tests.testbed.programs import ROOT, run

UV = Path(sys.executable).with_name("uv")
SHORT = {"search": {"population": 2, "generations": 0}, "evaluation": {"epochs": 3}}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_example_of_each_task_runs_once_the_extra_that_the_cli_names_is_there(
    source, tmp_path, monkeypatch
):
    monkeypatch.setenv("UV_SYSTEM_CERTS", "1")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        (copy := tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", tmp_path, cwd=tmp_path / "source")
        origin = next(tmp_path.glob("*.whl")).as_uri()
    else:
        git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost")
        for command in (["init"], ["add", "."], ["commit", "--message=all"]):
            run(*git, *command, cwd=tmp_path / "source")
        origin = f"git+{(tmp_path / 'source').as_uri()}"
    run(UV, "venv", "--python", sys.executable, environment := tmp_path / "environment")

    def install(package):
        pinned = ("--constraint", ROOT / "constraints.txt", "--compile-bytecode")
        run(UV, "pip", "install", "--python", environment, *pinned, f"{package} @ {origin}")

    def search(resource):
        (tmp_path / "run.yaml").write_text(json.dumps(resource))
        command = [environment / "bin/searchrun", "run", "run.yaml", "-o", "json"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    install("searchrun")
    assert status_of(search(example("shell")))["report"]
    refused = search(example("demo", **SHORT))
    assert (refused.returncode, "searchrun[trainer]" in refused.stderr) == (2, True)
    install("searchrun[trainer]")
    for name in ("demo", "co2"):
        assert status_of(search(example(name, **SHORT)))["best"]["testError"] > 0
