"""A worker's memory, and how to share cores among workers."""

import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.common import CORES, Bench, draw, scratch, table, timed
from benchmarks.trials import FD001
from tests.support import manifest, real_data, run_file, status_of, write_ncmapss
from tests.trainer import children, running_trainer

# As many rows as N-CMAPSS DS02 has, in its units.
DEV = dict.fromkeys((2, 5, 10, 16, 18), 877_241) | {20: 877_242}
TEST = dict.fromkeys((11, 14), 417_914) | {15: 417_915}


def _mebibytes(pid: int) -> float:
    """Resident memory of a process and all below it, with what they share counted once."""

    def field(process: int, file: str, name: str) -> int:
        found = re.findall(rf"^{name}:\s+(\d+)", Path(f"/proc/{process}/{file}").read_text(), re.M)
        return sum(map(int, found))

    family = [pid]
    for member in family:
        family += children(member)
    own = sum(field(process, "smaps_rollup", "Pss_Anon") for process in family)
    return (own + max(field(process, "status", "RssFile") for process in family)) / 1024


@contextmanager
def watching(besides: Collection[int] = ()) -> Iterator[list[float]]:
    """Samples the memory of what this process runs."""
    samples: list[float] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            with suppress(OSError):  # a fork ended while it was being read
                samples.append(sum(_mebibytes(pid) for pid in children() if pid not in besides))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


def memory(bench: Bench) -> str:
    rows, cases = [], draw(200)
    with scratch() as folder, running_trainer(folder, "builtin:fleet") as trainer:
        for start, stop in ((0, 20), (20, 180), (180, 200)):
            with watching() as samples:
                for genes in cases[start:stop]:
                    trainer.run(trainer.request(genes, 1, gpus=bench.gpus))
            if stop - start == 20:
                rows.append([f"A worker after {stop} trials", _mebibytes(trainer.pid)])
                rows.append([f"Its peak in trials {start + 1} to {stop}", max(samples)])

    largest = draw(1)[0] | {"layers": 8, "filters": 25, "kernel": 25, "dense": 150}
    with scratch() as folder:
        file = write_ncmapss(folder / "made-up.h5", DEV, TEST)
        with watching() as samples, running_trainer(folder, file, "paper") as trainer:
            rows.append(["Preparing a made-up file of N-CMAPSS DS02's size", max(samples)])
            samples.clear()
            trainer.run(trainer.request(largest, 2, gpus=bench.gpus))
            rows.append(["A trial of the paper's largest network on it", max(samples)])
    return table(["", "MiB"], rows)


def workers(bench: Bench) -> str:
    search = {
        "search": {"population": 12, "generations": 0},
        "data": {"uri": str(real_data(FD001))},
        "preset": "paper",
    }
    rows = []
    for count, threads in ((len(CORES), 1), (1, len(CORES))):
        execution = {"parallelism": count, "cpus": threads, "gpus": bench.gpus}
        with scratch() as folder:
            seconds, done = timed(run_file, folder, manifest(**search, execution=execution))
        rows.append([count, threads, status_of(done)["cost"]["epochs"], seconds])
    return table(["Workers", "Threads each", "Epochs trained", "Seconds"], rows)
