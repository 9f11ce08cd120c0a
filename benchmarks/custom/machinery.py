"""Around the search: how busy the slots are, a proposal's time, and a checkpoint's memory."""

import json
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import psutil

from benchmarks.common import Bench, scratch, table, timed
from benchmarks.custom.in_searchrun import Trainer, spec_of
from benchmarks.custom.problems import DEVELOPMENT
from tests.instant import InstantRunner
from tests.scripts import EPOCHS, scripted
from tests.support import SEARCHRUN, run_file, status_of

_SLOTS = 8
_GENES = [{"name": name, "min": 0, "max": 1} for name in "xyz"]
_LOSS = 'awk "BEGIN {print ($SEARCHRUN_GENE_X - .3)^2 + ($SEARCHRUN_GENE_Y - .6)^2 + 1 / $e}"'
_PACE = "$(echo $SEARCHRUN_GENES | cksum | awk '{print %s * 10 ^ ($1 %% 1000 / 999)}')"
_CASES = {
    "One report a trial": (1, 1, {}, {}),
    "`full`, 10 epochs": (10, 0.1, {"generations": 5}, {"strategy": "full"}),
    "`adaptive`, 30 epochs": (30, 0.1, {}, {}),
}


def busy_slots(bench: Bench) -> str:
    """A trainer that sleeps, at a pace that a digest of its genes spreads tenfold."""
    rows = []
    for case, (epochs, fastest, search, evaluation) in _CASES.items():
        script = f"touch $SEARCHRUN_CHECKPOINT/x; pace={_PACE % fastest}; {EPOCHS} sleep $pace; "
        resource = scripted(
            f"{script} report $({_LOSS}); done",
            custom={"genes": _GENES, "epochs": epochs},
            search={"algorithm": "bayesian", "generations": 10} | search,
            evaluation=evaluation,
            execution={"parallelism": _SLOTS},
        )
        with scratch() as folder:
            seconds, done = timed(run_file, folder, resource)
        status = status_of(done)
        busy = status["cost"]["trainerSeconds"] / seconds / _SLOTS
        rows.append([case, status["trials"]["succeeded"], seconds, f"{busy:.0%}"])
    return table(["Trainer", "Trials", "The command, s", "Slots busy"], rows)


def proposals(bench: Bench) -> str:
    bowl, zdt = DEVELOPMENT[0], DEVELOPMENT[-1]
    wide = [{"name": f"x{index}", "min": 0, "max": 1} for index in range(32)]
    cases = {"6 genes": bowl, "32 genes, two objectives": replace(zdt, genes=wide)}
    rows = []
    for case, problem in cases.items():
        runner = InstantRunner(trainer=Trainer(replace(problem, epochs=1), 0))
        spec = spec_of(replace(problem, epochs=1), 0, population=100, generations=10)
        seconds = []
        while len(runner.ledger.trials) < 1000:
            batches = len(runner.ledger.generations)
            taken, _ = timed(runner.step, spec)
            if proposed := len(runner.ledger.generations) - batches:
                seconds.append(taken / proposed)
            runner.end_a_job(0)
        rows.append([case, sum(seconds[-10:]) / 10, max(seconds[-10:])])
    return table(["Space", "A batch of five, s", "The slowest of the last ten"], rows)


def large_checkpoint(bench: Bench) -> str:
    """2 GB are stored, fetched for a longer trial, stored again, and published as an artifact."""
    script = f"""cd $SEARCHRUN_CHECKPOINT; [ -f w ] || head -c 2000000000 /dev/urandom > w
    ln -sf ../checkpoint/w ../artifacts/w; {EPOCHS} report 1; done"""
    resource = scripted(script, [1], custom={"epochs": 2}, evaluation={"strategy": "truncated"})
    with scratch() as folder:
        (folder / "own.yaml").write_text(json.dumps(resource))
        rows = [
            [f"`{command[0]}`", *_watch([SEARCHRUN, *command, "--store", "store"], cwd=folder)]
            for command in (["run", "own.yaml"], ["export", "own", "--out", "model"])
        ]
        assert (folder / "model/w").stat().st_size == 2 * 10**9
    return table(["Command", "Seconds", "Its peak MiB", "Its worker and fork together"], rows)


def _watch(command: list[Any], **options: Any) -> tuple[float, float, float]:
    started, own, workers = time.perf_counter(), 0, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                own = max(own, process.memory_info().rss)
                below = process.children(recursive=True)
                workers = max(workers, sum(child.memory_info().rss for child in below))
            time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - started, own / 2**20, workers / 2**20
