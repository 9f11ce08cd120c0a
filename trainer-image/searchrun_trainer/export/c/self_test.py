"""A program that replays recorded readings on a device, and compares with the model in Python."""

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.data.recording import Replay
from searchrun_trainer.export.c.compiler import templates
from searchrun_trainer.export.c.literals import as_array
from searchrun_trainer.portable.limits import OK

_TOLERANCE = 1e-3  # of the predictions' range


def self_test(replay: Replay) -> str:
    recording, checks = replay
    if all(check.status != OK for check in checks):
        reason = checks[-1].status if checks else "their bins are gaps"
        raise UserError(f"these readings make no self-test, as none gets a prediction: {reason}")
    expected = np.array([check.values for check in checks])
    tolerance = _TOLERANCE * (np.nanmax(expected) - np.nanmin(expected))
    arrays = [
        as_array("double", "times", recording.times),
        as_array("float", "readings", recording.signals),
        as_array("int32_t", "checked_after", np.array([check.readings for check in checks])),
        as_array("float", "expected", expected),
    ]
    template = templates().get_template("self_test.c.jinja")
    return template.render(arrays=arrays, born=recording.born, tolerance=tolerance)
