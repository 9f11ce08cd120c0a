"""A run's first Job: bad data fails here, before a GPU is asked for."""

from pathlib import Path

from searchrun.api.data import hash_file
from searchrun.api.status import Baseline
from searchrun.api.work import Prepared, PrepareRequest
from searchrun.store.base import Store
from searchrun_trainer.data.sources import read_source
from searchrun_trainer.data.split import split_source
from searchrun_trainer.models.baselines import score_baselines
from searchrun_trainer.version import trainer_version


def prepare(request: PrepareRequest, store: Store) -> Prepared:
    split = split_source(read_source(request.data), request.task, request.preset, request.seed)
    errors = score_baselines(split.training, split.training)
    return Prepared(
        data=split.training.save(store),
        test_data=split.test.save(store) if split.test else None,
        files={path: hash_file(Path(path)) for path in request.data.paths},
        description=split.description,
        signals=len(split.training.preprocessing.signals),
        training_windows=len(split.training.training),
        baselines=tuple(Baseline(name=n, validation_error=error) for n, error in errors.items()),
        trainer=trainer_version(),
    )
