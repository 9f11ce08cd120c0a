"""Cross-validating many small networks, beside the first release, Keras and PyTorch."""

import json
import os
import subprocess
from pathlib import Path
from random import Random

from benchmarks.common import Bench, pinned, scratch, table
from benchmarks.trials import FD001
from searchrun.api.genes import Genes
from tests.support import SEARCHRUN, manifest, real_data
from tests.testbed.programs import ROOT
from tests.trainer import running_trainer

FIRST_RELEASE = "eb5d7ab"
ITS_SPACE = {
    "layers": [1, 2, 3],
    "filters": [2, 4, 6, 8, 12],
    "kernel": [1, 3, 5],
    "dense": [8, 16, 32, 64],
    "steps": [4, 8, 16],
    "window": [50, 100, 150, 200],
    "age": [0, 1],
    "regimes": [0],
    "jitter": [0.1, 0.2, 0.4, 0.8],
    "batchSize": [128],
    "learningRate": [0.003, 0.01],
}
_CANDIDATES = 60
_TASK = {"testFraction": 0, "folds": 5}


def _first_release(folder: Path) -> dict[str, str]:
    """The environment in which its code is imported."""
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    return os.environ | {"PYTHONPATH": f"{folder}/operator:{folder}/trainer-image"}


def _trainer_seconds(candidates: list[Genes], environment: dict[str, str]) -> float:
    space = {name: {"values": values} for name, values in ITS_SPACE.items()}
    search = {"population": len(candidates), "generations": 0, "initial": candidates}
    resource = manifest(
        data={"uri": str(real_data(FD001))},
        rul=_TASK,
        search=search | {"space": space},
        evaluation={"strategy": "full"},
    )
    with scratch() as folder, pinned(1):
        (folder / "run.yaml").write_text(json.dumps(resource))
        command = [SEARCHRUN, "run", "run.yaml", "-o", "json"]
        answer = subprocess.check_output(command, cwd=folder, env=environment)
    return json.loads(answer)["status"]["cost"]["trainerSeconds"]


def sixty_candidates(bench: Bench) -> str:
    rng = Random(os.environ.get("SEED", "benchmark"))
    candidates = [
        {name: rng.choice(values) for name, values in ITS_SPACE.items()} for _ in range(_CANDIDATES)
    ]
    seconds = {"SearchRun": _trainer_seconds(candidates, dict(os.environ))}
    with scratch() as folder:
        seconds[f"SearchRun at {FIRST_RELEASE}"] = _trainer_seconds(
            candidates, _first_release(folder)
        )
    with scratch() as folder, running_trainer(folder, real_data(FD001), rul=_TASK) as trainer:
        place = {"store": str(trainer.store.root), "data": trainer.training.data}
        cases = [place | {"genes": genes} for genes in candidates]
        seconds["Keras, tuned"] = sum(bench.contend("keras folds", cases))
        seconds["PyTorch with `vmap`"] = sum(bench.contend("pytorch folds", cases))
    rows = [[name, time, time / seconds["SearchRun"]] for name, time in seconds.items()]
    return table(["", "Seconds", "Times SearchRun's"], rows)
