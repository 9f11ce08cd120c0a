"""`python -m benchmarks.grids NAME` records a grid anew, with the trainer's own code."""

import json
import multiprocessing
import os
import sys
import time
from itertools import product

from searchrun.api.environment import thread_variables

os.environ.update(thread_variables(1), TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0")

import numpy as np

from benchmarks.common import CORES
from benchmarks.grids import SPECS, path_of
from searchrun.api.genes import Genes
from searchrun.api.requests import PrepareRequest, TrialSettings
from searchrun.api.spec import Spec
from searchrun_trainer.pipeline import load_training_data, pipeline_of
from searchrun_trainer.stages.prepare import prepare
from searchrun_trainer.stages.trial import score_candidate
from searchrun_trainer.training.schedule import TrainingSchedule
from tests.instant import MemoryStore
from tests.support import real_data


def record(genes: Genes) -> tuple[list[list[float]], float, float, float]:
    """Times are the process's CPU time, which other work on the machine disturbs least."""
    started = time.process_time()
    setup = pipeline_of(dataset.task).set_up(dataset, genes)
    first, second = (TrainingSchedule(training.replace(seed=seed), genes, setup) for seed in (0, 1))
    score, loop = score_candidate(first), first.loop(setup.training_set)
    *_, searched = first.carry_on(loop, first.start(), spec.epochs)
    between = time.process_time()
    *_, judged = second.carry_on(loop, second.start(), spec.epochs)
    epochs = time.process_time() - between
    return (
        [searched.first_curve, judged.first_curve],
        score,
        epochs / spec.epochs,
        between - started - epochs,
    )


name, store = sys.argv[1], MemoryStore()
os.chdir(real_data("."))
spec = Spec.model_validate(SPECS[name])
prepared = prepare(PrepareRequest(output="prepare", spec=spec), store)
dataset = load_training_data(store, prepared.data)
training = TrialSettings(
    data=prepared.data, epochs=spec.epochs, seed=0, threads=1, gpus=0, trainer=""
)
space = spec.space(prepared.shape)
candidates = [dict(zip(space, values, strict=True)) for values in product(*space.values())]
with multiprocessing.get_context("fork").Pool(len(CORES), maxtasksperchild=1) as pool:
    columns = zip(*pool.map(record, candidates, chunksize=1), strict=True)
fields = ("curves", "scores", "epoch_seconds", "start_seconds")
arrays = {
    field: np.array(column, np.float32) for field, column in zip(fields, columns, strict=True)
}
about = {"space": space, "prepared": prepared.replace(details={}, files={}).to_dict()}
np.savez_compressed(path_of(name), about=json.dumps(about), **arrays)
