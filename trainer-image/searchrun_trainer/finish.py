"""A run's last Job, and the only one that is given the test data."""

import tempfile
from pathlib import Path

import numpy as np

from searchrun.api.rul import Rul
from searchrun.api.work import Exported, Finalist, Finished, FinishRequest
from searchrun.store.base import Store
from searchrun_trainer.data.dataset import Dataset
from searchrun_trainer.models.baselines import score_baselines
from searchrun_trainer.models.cnn import plain_model
from searchrun_trainer.training.amsgrad import unflatten
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.device import use_device
from searchrun_trainer.training.loop import Loop


def finish(request: FinishRequest, dataset: Dataset, store: Store) -> Finished:
    use_device(gpus=0)
    test = Dataset.load(store, request.test_data) if request.test_data else None
    return Finished(
        models={
            member.id: _export(member, dataset, test, store, f"{request.output}/{member.id}")
            for member in request.front
        },
        baseline_test_errors=score_baselines(dataset, test) if test else {},
    )


def _export(
    member: Finalist, dataset: Dataset, test: Dataset | None, store: Store, prefix: str
) -> Exported:
    network = Rul.network(member.genes, dataset.series.shape[1])
    flat = Checkpoint.load(store, member.checkpoint).state.weights
    *hidden, kernel, bias = map(np.asarray, unflatten(network, flat))
    model = plain_model(
        network, [*hidden, kernel * dataset.label_scale, bias * dataset.label_scale]
    )
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.keras"))
        store.put(key := f"{prefix}/{path.name}", path.read_bytes())
    store.write(
        f"{prefix}/preprocessing.json", dataset.preprocessing.replace(window=network.window)
    )
    if not test:
        return Exported(model=key)
    predictions = Loop(network, test).predict(flat, test.held_out)
    return Exported(model=key, test_error=test.held_out.rmse(predictions))
