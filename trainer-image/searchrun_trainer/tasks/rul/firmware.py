"""What the engine needs to know of a fleet's models in C, to count candidates."""

from searchrun.api.firmware.members import FirmwareShape
from searchrun.api.firmware.parts import Parts
from searchrun.api.spec import Spec
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.export.c.program import Program, Target
from searchrun_trainer.export.c.rul import add_shared
from searchrun_trainer.export.c.rul_members import density_of
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.subsets import narrowed


def firmware_shape(fleet: TrainingFleet, spec: Spec, spelling: Spelling) -> FirmwareShape:
    """Any model of the fleet has the checks, the preprocessing and the calibration of this one."""
    any_model = next(iter(fleet.baselines.values())).model
    assert isinstance(any_model, RulModel)

    def shared_parts(signals: int) -> Parts:
        model = narrowed(any_model, fleet, signals)
        program = Program(Target({}, spec.search.weight_type))
        add_shared(program, model.with_spelling(spelling))
        return program.parts

    wanted = spec.space(fleet.shape).get("signals", [])
    assert isinstance(wanted, list)
    counts = {fleet.shape.signals, *(Rul.signals_read({"signals": n}, fleet.shape) for n in wanted)}
    return FirmwareShape(
        shared={count: shared_parts(count) for count in sorted(counts)},
        density=density_of(fleet.inputs.timing),
        conditions=len(fleet.regimes.condition_columns) if fleet.regimes else 0,
    )
