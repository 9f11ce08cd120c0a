"""A run's first Job: bad data fails here, before a GPU is asked for."""

from pathlib import Path
from textwrap import shorten

from searchrun.api.data import hash_files
from searchrun.api.requests import PrepareRequest
from searchrun.api.results import Prepared
from searchrun.api.status import Baseline
from searchrun.store.base import Store
from searchrun_trainer.tasks.base import task_named
from searchrun_trainer.version import trainer_version


def prepare(request: PrepareRequest, store: Store) -> Prepared:
    split = task_named(request.spec.task.name).prepare(request.spec)
    details = {
        name: shorten(text, 2000, placeholder=" ...")
        for name, text in split.details.items()
        if text
    }
    return Prepared(
        data=split.training.save(store),
        test_data=split.test.save(store) if split.test else None,
        files={path: hash_files(Path(path)) for path in request.spec.paths},
        description=details.pop("Summary"),
        details=details,
        shape=split.training.about["shape"],
        baselines=tuple(
            Baseline(name=name, validation_error=baseline["error"])
            for name, baseline in split.training.fits["baselines"].items()
        ),
        trainer=trainer_version(),
    )
