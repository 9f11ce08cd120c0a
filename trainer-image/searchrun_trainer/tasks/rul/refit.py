"""Carrying the meaning of a model's labels over to today's data."""

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.spec import Spec
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.portable.cells import name_of
from searchrun_trainer.portable.model import Networks
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.windows import FirstSignals
from searchrun_trainer.tasks.rul.fleet import select_signals
from searchrun_trainer.tasks.rul.sources import read_units

_FAR_FROM_FAILURE = 0.25  # of the cap


def spec_for_refit(model: RulModel, networks: Networks, spec: Spec) -> Spec:
    """With the model's cap, where that came from the lives that it was trained on."""
    assert spec.data
    assert spec.rul
    task, cap = spec.rul, model.calibration.bounds.cap
    if assumes_failures(task):
        fleet = read_units(spec.data.uri, spec.data, task, Omissions(), model.inputs).training
        check_failures(model, networks, fleet, spec.data.uri)
    if task.cap is None and cap:
        task = task.replace(
            cap=f"{np.format_float_positional(cap, trim='-')}d" if model.inputs.dated else cap
        )
    return spec.replace(rul=_with_own_signals(task, model))


def _with_own_signals(task: Rul, model: RulModel) -> Rul:
    """A model that does without some sensors needs none of them again."""
    steps = [member.window.preprocessing for member in model.members]
    if not all(own and isinstance(own[0], FirstSignals) for own in steps):
        return task
    columns = model.inputs.signal_columns
    conditions = task.conditions and tuple(c for c in task.conditions if name_of(c) in columns)
    return task.replace(signals=tuple(columns), conditions=conditions)


def assumes_failures(task: Rul) -> bool:
    """Whether units are taken to fail at their last rows, though nobody has said that they did."""
    return not (task.has_labels or task.endings == "allFailed")


def check_failures(model: RulModel, networks: Networks, fleet: Fleet, title: str) -> None:
    """The model can tell the units that plainly did not fail at their last rows."""
    readings = select_signals(fleet, model.inputs.signals, title)
    longest = model.calibration.bounds.cap or model.calibration.levels.max()
    healthy = []
    for life in fleet.lives:
        last = np.array([life.row_count - 1])
        ((_, lower, _),) = model.predict(networks, readings[life.rows], fleet.age(life), last)
        if life.ending == "failure" and lower > _FAR_FROM_FAILURE * longest:
            healthy.append(life.unit)
    if healthy:
        raise UserError(
            f"{title}: {len(healthy)} units, such as {', '.join(healthy[:5])}, look "
            "healthy at their last rows, where they would count as failed; list the failures in "
            "a table of unit, time and event for --events, or if all did fail add --all-failed"
        )
