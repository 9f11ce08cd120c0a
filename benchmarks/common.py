"""What the sections share: the machine, the drawn networks, a trainer, and tables."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from random import Random
from typing import Any

from searchrun.api.environment import thread_variables
from searchrun.api.genes import Genes
from searchrun.api.tasks.base import DataShape, Task
from searchrun.api.tasks.rul import Rul

CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Bench:
    gpus: int

    @property
    def hardware(self) -> str:
        info = Path("/proc/cpuinfo").read_text()
        model = re.findall(r"model name\s*: (.*)", info) or ["an unnamed CPU"]
        device = "a GPU" if self.gpus else "no GPU"
        libraries = f"TensorFlow {version('tensorflow')}, Keras {version('keras')}"
        vectors = " with AVX-512" if "avx512f" in info else ""
        cores = f"{len(CORES)} cores" if CORES[1:] else "1 core"
        return f"{cores} of {model[0]}{vectors}, {device}; {libraries}"

    def contend(self, contender: str, cases: list[Any], cores: int = 1, **environment: str) -> Any:
        """Run one of `benchmarks.contenders` in a process of its own, held to `cores`."""
        environment = os.environ | thread_variables(cores) | environment
        environment |= {} if self.gpus else {"CUDA_VISIBLE_DEVICES": ""}
        command = [sys.executable, "-m", "benchmarks.contenders", contender, json.dumps(cases)]
        with pinned(cores):
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout.splitlines()[-1])


@contextmanager
def pinned(cores: int) -> Iterator[None]:
    """Processes started in this block stay on the first `cores` cores."""
    os.sched_setaffinity(0, CORES[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def timed(action: Any, *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - started, result


def draw(count: int, task: Task | None = None) -> list[Genes]:
    """Networks from the task's paper's space. Set SEED to draw others."""
    rng = Random(os.environ.get("SEED", "benchmark"))
    genes = (task or Rul()).resolve("paper").space(DataShape())
    return [{name: rng.choice(values) for name, values in genes.items()} for _ in range(count)]


def name_of(genes: Genes) -> str:
    return ", ".join(str(genes[name]) for name in ("layers", "filters", "kernel", "dense"))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
    return str(value)
