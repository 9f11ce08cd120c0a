"""From a model's description to its C, or only to what that takes."""

import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from searchrun.api.firmware.kernels import KERNELS
from searchrun.api.firmware.parts import Footprint, NotCompilableError, Parts
from searchrun_trainer.export.c.literals import as_double, as_float, as_text
from searchrun_trainer.export.c.network import define_network
from searchrun_trainer.export.c.program import Program, Target
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.spelling import Spelling

# Every header names them all, so that firmware builds with any model.
STATUS_NAMES = (
    *("OK", "STATE_LOST", "BAD_TIME", "BIN_FULL", "NOT_FINITE", "NO_READING", "TOO_SHORT"),
    *("OUT_OF_RANGE", "NO_RECENT_READING", "TOO_MANY_GAPS", "STUCK"),
    *("OUT_OF_REGIME", "TOO_SPARSE", "TOO_DENSE", "STARTS_WORN", "TOO_OLD", "LIFE_ENDED"),
    *("NO_VALUE", "OFF_STEP", "NOT_GIVEN", "NO_HOLIDAYS"),
)


class Compiled(NamedTuple):
    header: str
    source: str
    parts: Parts


def program_of(model: Model, target: Target) -> Program:
    program, task = Program(target), _module_of(model)
    task.add_shared(program, model)
    task.add_members(program, model)
    if len(model.members) > 1:
        program.use("several_members")
    return program


def footprint_of(model: Model, target: Target, spelling: Spelling) -> Footprint | None:
    """Of a model that does not know its spelling yet. None if it cannot be compiled."""
    with suppress(NotCompilableError):
        return program_of(model.with_spelling(spelling), target).parts.footprint
    return None


def compile_model(model: Model, target: Target, weights: Mapping[str, Sequence[Array]]) -> Compiled:
    program = program_of(model, target)
    for name in program.network_functions:
        define_network(program, name, weights[name])
    parts, known = program.parts, templates().list_templates()
    files = (f"kernels/{name}.c.jinja" for name in KERNELS if name in parts.kernels)
    context = program.context | {
        "model": model,
        "task": model.kind,
        "weights": target.weights,
        "parts": parts,
        "footprint": parts.footprint,
        "kernels": parts.kernels,
        "kernel_files": [file for file in files if file in known],
        "arrays": program.constants,
        "definitions": program.definitions,
        "reasons": program.reasons,
        "status_names": STATUS_NAMES,
    }
    source = templates().get_template("model.c.jinja").render(context)
    fingerprint = zlib.crc32(source.encode())
    header = templates().get_template("model.h.jinja").render(context, fingerprint=fingerprint)
    return Compiled(header, source, parts)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("searchrun_trainer.export.c"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "float": as_float,
        "double": as_double,
        "text": as_text,
        "calls": _calls,
    }
    return environment


def _module_of(model: Model) -> ModuleType:
    name = f"searchrun_trainer.export.c.{model.kind}"
    if not find_spec(name):
        raise NotCompilableError(f"there is no C for the task {model.kind}")
    return import_module(name)


def _calls(source: str, function: str) -> bool:
    return bool(re.search(rf"\b{function}\(", source))
