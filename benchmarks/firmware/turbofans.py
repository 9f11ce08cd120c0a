"""FD002 within 16 KiB of flash and 8 KiB of RAM, beside emlearn and beside the gateway script."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.common import Bench, scratch, table, timed
from benchmarks.firmware.emlearn_peer import METHODS, with_emlearn
from searchrun.api.status import Status
from searchrun_trainer.export.reading import read_model
from searchrun_trainer.portable.gateway import load_model
from searchrun_trainer.portable.plain_table import PlainTable
from searchrun_trainer.portable.rul.fleet import Fleet
from tests.firmware.machines import Command, Device, Do, Linked, make
from tests.support import manifest, real_data, run_file, searchrun, status_of
from tests.testbed.programs import run

_SEARCH = {
    "sizeObjective": "flashBytes",
    "maxFlashBytes": 16_384,
    "maxRamBytes": 8192,
    "weights": "int8",
}
_CAP = 125
_NEEDED = ("model_reset", "model_push", "model_predict")
_SEEDS = (0, 1, 2)
_TEST = "cmapss/test_FD002.txt"
_LIMITED = (
    *("Seed", "Networks", "Test RMSE, floats", "Eight bits", "Their cost", "Flash: counted"),
    *("Linked", "RAM: counted", "Measured", "Instructions", "Seconds to search"),
)
_PEERS = (
    *("Seed", "Ours picked by", "Test RMSE: emlearn", "Ours", "Flash: emlearn", "Ours", "Ratio"),
    *("Ratio, linking only reset, push and predict", "Ratio to emlearn's trees alone"),
)
_SPEEDS = (
    *("Seed", "C, in µs", "Gateway, a unit's latest", "Times the C"),
    *("Gateway, all rows at once, without parsing", "Times the C"),
)


@dataclass(frozen=True)
class _Picked:
    """An exported model of a run."""

    folder: Path

    @classmethod
    def of(cls, run_folder: Path, pick: str) -> "_Picked":
        if not (out := run_folder / pick).exists():
            where = ("example", "--store", run_folder / "store")
            searchrun("export", *where, "--pick", pick, "--out", out, check=True)
        return cls(out)

    def compiled(self, weights: str, name: str = "c") -> Path:
        if not (out := self.folder.with_name(f"{self.folder.name}-{weights}-{name}")).exists():
            searchrun("compile", self.folder, "--out", out, "--weights", weights, check=True)
        return out

    def test_fleet(self) -> Fleet:
        inputs = read_model(self.folder).inputs
        return inputs.read_fleet(PlainTable.read(real_data(_TEST), inputs), None)[0]

    def on_device(self, source: Path) -> tuple[float, Linked]:
        """The test RMSE of the C on the emulated Cortex-M4, and what it took there."""
        fleet, script = self.test_fleet(), []
        for life in fleet.lives:
            rows = zip(fleet.time[life.rows], fleet.signals[life.rows], strict=True)
            script += [
                Command(Do.RESET),
                *(Command(Do.PUSH, *row) for row in rows),
                Command(Do.PREDICT),
            ]
        device = Device(source)
        answers = device.emulated(script)
        labels = np.minimum(np.loadtxt(real_data("cmapss/RUL_FD002.txt")), _CAP)
        errors = answers["values"][:, 0, 0] - labels
        return float(np.sqrt(np.mean(np.square(errors)))), device.took(answers)


def turbofans(bench: Bench) -> str:
    limited, peers, speeds = [], [], []
    for seed in _SEEDS:
        with scratch() as folder:
            files = {"uri": "train", "testUri": "test", "testLabelsUri": "RUL"}
            data = {key: str(real_data(f"cmapss/{name}_FD002.txt")) for key, name in files.items()}
            seconds, done = timed(run_file, folder, manifest(data=data, seed=seed, search=_SEARCH))
            status = Status.model_validate(status_of(done))
            limited.append([seed, *_within_limits(folder, status), seconds])
            peers += [[seed, *row] for row in _beside_emlearn(folder, status)]
            speeds.append([seed, *_beside_gateway(_Picked.of(folder, "best"))])
    tables = table(_LIMITED, limited), table(_PEERS, peers), table(_SPEEDS, speeds)
    return "\n\n".join(tables)


def _within_limits(folder: Path, status: Status) -> list[object]:
    best, counted = _Picked.of(folder, "best"), status.front[-1].footprint
    floats, _ = best.on_device(best.compiled("float32"))
    integers, linked = best.on_device(best.compiled("int8"))
    sizes = (
        counted.flash_bytes,
        linked.flash_bytes,
        counted.ram_bytes,
        linked.ram_bytes,
        linked.instructions,
    )
    networks = len(read_model(best.folder).network_names)
    return [
        networks,
        f"{floats:.2f}",
        f"**{integers:.2f}**",
        f"{integers / floats - 1:+.1%}",
        *(f"{size:,}" for size in sizes),
    ]


def _beside_emlearn(folder: Path, status: Status) -> Iterator[list[object]]:
    """Ours is the front's smallest whose error is no higher than the baseline's."""
    boosting, peers = _Picked.of(folder, "boosting"), []
    for method in METHODS:
        source = boosting.compiled("float32", method)
        with_emlearn(source, read_model(boosting.folder).members[0], method)
        peers.append((*boosting.on_device(source), source))
    peer_error, peer, source = min(peers, key=lambda each: each[1].flash_bytes)
    peer_least = _flash_of(source, *_NEEDED)
    (source / "trees.c").write_text('#include "peer.h"\n')
    trees = _flash_of(source, "peer_predict", file="trees.c")

    (baseline,) = (each for each in status.baselines if each.name == "boosting")
    as_good = {
        "validation": [m for m in status.front if m.validation_error <= baseline.validation_error],
        "test": [m for m in status.front if (m.int8_test_error or m.test_error) <= peer_error],
    }
    for title, members in as_good.items():
        if not members:
            yield [title, f"{peer_error:.2f}", "none is as low", f"{peer.flash_bytes:,}", *[""] * 4]
            continue
        ours = _Picked.of(folder, members[0].id)
        error, linked = ours.on_device(ours.compiled("int8"))
        least, flash = _flash_of(ours.compiled("int8"), *_NEEDED), linked.flash_bytes
        ratios = (f"{r:.2f}" for r in (flash / peer.flash_bytes, least / peer_least, flash / trees))
        yield [
            title,
            f"{peer_error:.2f}",
            f"{error:.2f}",
            f"{peer.flash_bytes:,}",
            f"{flash:,}",
            *ratios,
        ]


def _flash_of(source: Path, *functions: str, file: str = "model.c") -> int:
    (source / "alone.elf").unlink(missing_ok=True)
    sizes = make(source, "size", f"SOURCE={file}", f"FUNCTIONS={' '.join(functions)}")
    return sum(map(int, sizes.splitlines()[-1].split()[:2]))


def _beside_gateway(picked: _Picked) -> list[object]:
    """Microseconds for a prediction, the best of five rounds. Neither side pays for loading."""
    fleet, source = picked.test_fleet(), picked.compiled("float32")
    np.column_stack([fleet.time, fleet.signals]).astype(np.float32).tofile(source / "rows.bin")
    shutil.copy(Path(__file__).with_name("timing.c"), source)
    run("cc", "-O2", "timing.c", "model.c", "-lm", "-o", "timing", cwd=source)
    predictor = load_model(picked.folder, "litert")
    units = [
        {"cycle": fleet.time[life.rows]}
        | dict(zip(fleet.names, fleet.signals[life.rows].T, strict=True))
        for life in fleet.lives
    ]

    def latest() -> None:
        for columns in units:
            predictor.predict_latest(columns)

    def all_rows() -> None:
        for life in fleet.lives:
            rows = np.arange(life.row_count)
            predictor.model.predict_life(
                predictor.networks, fleet.signals[life.rows], fleet.age(life), rows
            )

    in_c = min(float(run("./timing", cwd=source)) for _ in range(5)) / 1e3
    one = 1e6 * min(timed(latest)[0] for _ in range(5)) / len(units)
    many = 1e6 * min(timed(all_rows)[0] for _ in range(5)) / len(fleet.time)
    return [in_c, one, one / in_c, many, many / in_c]
