"""Running a compiled model: on this machine under the sanitisers, or on an emulated Cortex-M4."""

import shutil
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple
from unittest import SkipTest

import numpy as np

from tests.testbed.programs import ROOT, run

WARNINGS = (
    "-std=c99",
    "-pedantic",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wdouble-promotion",
    "-Werror",
)
SANITISERS = ("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")


class Do(IntEnum):
    RESET = 0
    PUSH = 1
    PREDICT = 2
    RESTART = 3
    DAMAGE = 4


class Command(NamedTuple):
    kind: Do
    time: float = np.nan
    """A reading's; a life's start; the span of a risk; or the byte to damage."""
    signals: object = np.nan


class Linked(NamedTuple):
    flash_bytes: int
    ram_bytes: int
    instructions: int
    """The median for a reading and a prediction."""


def make(folder, *targets):
    """By the example's Makefile."""
    for program in ("arm-none-eabi-gcc", "qemu-system-arm"):
        if not shutil.which(program):
            raise SkipTest(f"{program} is not installed")
    makefile = ROOT / "examples/cortex-m4/Makefile"
    return run("make", "--silent", "-f", makefile, "MODEL=.", *targets, cwd=folder, timeout=600)


def static_sizes(folder):
    """The flash, and the RAM besides state and stack, of the model linked alone."""
    text, data, bss = map(int, make(folder, "size").splitlines()[-1].split()[:3])
    return text + data, data + bss


class Device:
    """A folder with `model.c` and `model.h`, and the driver."""

    def __init__(self, folder):
        self.folder = folder
        header = (folder / "model.h").read_text()
        signals, outputs = (
            int(header.split(f"#define MODEL_{name} ")[1].split()[0])
            for name in ("SIGNALS", "OUTPUTS")
        )
        self._command = np.dtype(
            [("time", "f8"), ("kind", "i4"), ("signals", "f4", (signals,))], align=True
        )
        counts = [(name, "u4") for name in ("instructions", "stack_bytes", "state_bytes")]
        self._answer = np.dtype(
            [
                ("time", "f8"),
                ("status", "S240"),
                *counts,
                ("risk", "f4"),
                ("values", "f4", (3, outputs)),
            ],
            align=True,
        )
        switches = {"HAS_RISK": "model_risk", "IS_FORECAST": "model_output_time"}
        defines = "".join(f"#define {name}\n" for name, word in switches.items() if word in header)
        (folder / "driver.c").write_text(defines + Path(__file__).with_name("driver.c").read_text())

    def on_host(self, script):
        if not (self.folder / "driver").exists():
            run(
                "cc",
                *WARNINGS,
                *SANITISERS,
                "driver.c",
                "model.c",
                "-lm",
                "-o",
                "driver",
                cwd=self.folder,
            )
        return self._answers(script, lambda: run("./driver", cwd=self.folder))

    def emulated(self, script):
        return self._answers(script, lambda: make(self.folder, "run-driver"))

    def linked(self, script):
        return self.took(self.emulated(script))

    def took(self, answers):
        flash, static_ram = static_sizes(self.folder)
        ram = static_ram + answers["state_bytes"][0] + answers["stack_bytes"].max()
        instructions = answers["instructions"][answers["status"] == b"ok"]
        return Linked(flash, int(ram), int(np.median(instructions)))

    def _answers(self, script, start):
        commands = np.zeros(len(script), self._command)
        for number, command in enumerate(script):
            commands[number] = command.time, command.kind, command.signals
        commands.tofile(self.folder / "script.bin")
        start()
        return np.fromfile(self.folder / "answers.bin", self._answer)
