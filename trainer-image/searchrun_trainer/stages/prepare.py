"""A run's first Job: bad data fails here, before a GPU is asked for."""

import json
from pathlib import Path
from textwrap import shorten
from typing import Any

from searchrun.api.data import hash_files
from searchrun.api.firmware.members import FirmwareShape
from searchrun.api.firmware.parts import NotCompilableError
from searchrun.api.requests import PrepareRequest
from searchrun.api.results import Prepared
from searchrun.api.spec import Spec
from searchrun.api.status import MAX_LEFT_OUT_LENGTH, Baseline
from searchrun.store.base import Store
from searchrun_trainer.export.c.compiler import footprint_of
from searchrun_trainer.export.c.program import Target
from searchrun_trainer.pipeline import PreparedData, pipeline_of
from searchrun_trainer.portable.serialisation import to_json
from searchrun_trainer.version import trainer_version


def prepare(request: PrepareRequest, store: Store) -> Prepared:
    prepared = pipeline_of(request.spec.task.name).prepare(request.spec)
    details = {title: _short(text) for title, text in prepared.details.items() if text}
    target = Target({}, request.spec.search.weight_type)
    baselines = [
        Baseline(
            name=name,
            validation_error=baseline.validation_error,
            parameters=baseline.model.parameters if request.spec.ensemble_size else None,
            footprint=footprint_of(baseline.model, target, prepared.spelling),
        )
        for name, baseline in prepared.training.baselines.items()
    ]
    return Prepared(
        data=prepared.training.save(store),
        test_data=prepared.test.save(store) if prepared.test else None,
        files={path: hash_files(Path(path)) for path in request.spec.paths},
        description=_short(prepared.description),
        details=details,
        subject=prepared.subject,
        left_out=tuple(str(omission)[:MAX_LEFT_OUT_LENGTH] for omission in prepared.omissions)
        or None,
        spelling=json.dumps(to_json(prepared.spelling)),
        shape=prepared.training.shape,
        baselines=tuple(baselines),
        firmware=_firmware_shape(request.spec, prepared),
        trainer=trainer_version(),
    )


def _firmware_shape(spec: Spec, prepared: PreparedData[Any, Any]) -> FirmwareShape | None:
    try:
        return pipeline_of(spec.task.name).firmware_shape(
            prepared.training, spec, prepared.spelling
        )
    except NotCompilableError:
        if spec.search.is_for_device:
            raise
        return None


def _short(text: str) -> str:
    return shorten(text, 2000, placeholder=" ...")
