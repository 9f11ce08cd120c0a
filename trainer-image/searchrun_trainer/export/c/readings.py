"""What models of every task do with a reading: check it, and scale it."""

import math
from typing import NamedTuple

from searchrun.api.firmware.parts import LIBM_CALL, NotCompilableError, Parts
from searchrun_trainer.export.c.literals import as_float
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.export.c.state import Struct
from searchrun_trainer.portable import limits
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.preprocessing import (
    Logarithm,
    ScalingStep,
    SpikeFilter,
    Standardisation,
)

_LATEST_DATE = 1e11  # so milliseconds are refused
_LARGEST_NUMBER = 1e15
_OF_A_SIGNAL = 25  # operations to check and scale it
_REASONS = {
    "STATE_LOST": "its saved state was damaged, or another model's",
    "BAD_TIME": "a reading's time was out of order, or no time",
    "NOT_FINITE": limits.NOT_FINITE,
    "NO_READING": limits.NO_READING,
    "OUT_OF_RANGE": limits.OUT_OF_RANGE,
    "NO_RECENT_READING": limits.NO_RECENT_READING,
    "TOO_MANY_GAPS": limits.TOO_MANY_GAPS,
    "STUCK": limits.STUCK,
}


class _Limits(NamedTuple):
    low: str
    high: str
    longest_gap: str
    longest_run: str


class _Statements(NamedTuple):
    """On a `value` of a `signal`. The inverse is for the first signal."""

    forward: str
    inverse: str | None = None


def add_readings(program: Program, model: Model) -> None:
    signals, ends = model.inputs.signals, model.inputs.limits
    program.reasons |= _REASONS
    names = sum(len(name.encode(errors="replace")) + 5 for name in signals)
    program.count(Parts(flash_bytes=names, operations=_OF_A_SIGNAL * len(signals)))
    program.context |= {
        "limits": _Limits(
            program.array("lowest", ends.low),
            program.array("highest", ends.high),
            program.array("longest_gaps", ends.longest_gap),
            program.array("longest_runs", ends.longest_run),
        ),
        "scaling": [_statements(program, step) for step in model.preprocessing.steps],
        "most_missing": limits.MOST_MISSING,
        "latest_time": _LATEST_DATE if model.inputs.dated else _LARGEST_NUMBER,
    }

    watch = Struct("model_watch")
    watch.add("float", "last")
    watch.add("int32_t", "unchanged", "rows_to_outlier", "rows_to_unread", "unread_before_kept")
    program.context["state"] = watch, program.seen, program.state
    program.seen.add(watch, "watches", shape=(len(signals),))
    program.seen.add("int32_t", "rows")
    program.seen.add("uint8_t", "has_reading")
    program.state.add(program.seen, "seen")
    program.state.add("uint32_t", "seal")
    program.state.add("int32_t", "withheld_status", "withheld_until")
    bits = math.ceil(len(signals) / 8)
    program.state.add("uint8_t", "unread", shape=(bits,), history="MODEL_ROWS")


def _statements(program: Program, step: ScalingStep) -> _Statements:
    match step:
        case Logarithm():
            program.use("logarithm", "exponential", "errno", operations=LIBM_CALL)
            forward = f"if (signal == 0) value = logf(larger(value, {as_float(step.floor)}));"
            return _Statements(forward, "value = expf(value);")
        case SpikeFilter():
            low, high = program.array("lowest", step.low), program.array("highest", step.high)
            return _Statements(f"if (value < {low}[signal] || value > {high}[signal]) value = NAN;")
        case Standardisation():
            center, scale = program.array("center", step.center), program.array("scale", step.scale)
            return _Statements(
                f"value = (value - {center}[signal]) / {scale}[signal];",
                f"value = value * {scale}[0] + {center}[0];",
            )
    raise NotCompilableError(f"there is no C for the kind {step.kind}")
