"""The forecasting paper's Table 2 again, under its protocol and without its leaks."""

import multiprocessing
import os
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from benchmarks.accuracy import radon_file
from benchmarks.common import CORES, Bench, scratch, table
from searchrun.api.environment import thread_variables
from searchrun.api.records import Plan
from searchrun.client import open_run
from searchrun.client.compare import significance
from searchrun.store.folder import FolderStore
from tests.support import manifest, run_file, status_of

PUBLISHED = {"mlp": "113 ± 10", "cnn": "199 ± 22", "bilstm": "101 ± 2", "stl-cnn": "97 ± 9"}
PROTOCOLS = {"The paper's protocol": False, "Leak-free": True}
SEARCH = {"algorithm": "pbil", "population": 25, "generations": 2}
RETRAININGS = 15


def _retrain(store: Path, plan: Plan, genes: dict[str, Any]) -> list[tuple[int, float]]:
    """Test errors under other seeds than the search's, as a run's last Job would get them."""
    os.environ.update(thread_variables(1), TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0")
    import numpy as np

    from searchrun_trainer.export.keras_model import keras_model
    from searchrun_trainer.pipeline import load_test_data, load_training_data
    from searchrun_trainer.tasks import forecast
    from searchrun_trainer.training.schedule import TrainingSchedule

    dataset = load_training_data(FolderStore(store), plan.prepared.data)
    test = load_test_data(FolderStore(store), str(plan.prepared.test_data))
    setup = forecast.PIPELINE.set_up(dataset, genes)
    trains_afresh = setup.final_training_set(on_everything=False) is not None
    (validation,) = setup.training_set.validation
    model = setup.model(np.zeros((len(validation), setup.network.outputs)))
    errors = []
    for seed in range(1, RETRAININGS + 1):
        schedule = TrainingSchedule(plan.training.replace(seed=seed), genes, setup)
        trial, epochs = schedule.start(), plan.training.full_epochs(genes)
        if not trains_afresh:
            *_, trial = schedule.carry_on(schedule.loop(setup.training_set), trial, epochs)
        network = keras_model(setup.network, schedule.final_weights(trial, on_everything=False))
        networks = {"model": lambda windows, network=network: np.asarray(network(windows))}
        errors.append((seed, forecast.PIPELINE.test(model, networks, test).error))
    return errors


def table_two(bench: Bench) -> str:
    cases, picks = [(protocol, model) for protocol in PROTOCOLS for model in PUBLISHED], {}
    with scratch() as folder:
        for protocol, model in cases:
            task = {"model": model, "leakFree": PROTOCOLS[protocol]}
            spec = {"data": {"uri": radon_file(folder)}, "preset": "paper", "search": SEARCH}
            status = status_of(run_file(folder, manifest(forecast=task, **spec)))
            picks[protocol, model] = (
                open_run("example", folder / "store").records.plan,
                status["best"],
            )
        with multiprocessing.get_context("spawn").Pool(len(CORES), maxtasksperchild=1) as pool:
            jobs = [(folder / "store", plan, best["genes"]) for plan, best in picks.values()]
            results = dict(zip(cases, pool.starmap(_retrain, jobs, chunksize=1), strict=True))

    def cell(case: tuple[str, str]) -> str:
        errors = [error for _, error in results[case]]
        return f"{mean(errors):.0f} ± {stdev(errors):.0f} ({picks[case][1]['testError']:.0f})"

    rows = [
        [f"`{m}`", figure, *(cell((p, m)) for p in PROTOCOLS)] for m, figure in PUBLISHED.items()
    ]
    tests = [
        {test.groups: test for test in significance({m: results[p, m] for m in PUBLISHED})}
        for p in PROTOCOLS
    ]
    published = {tuple(PUBLISHED): "5e-09", ("bilstm", "stl-cnn"): "0.08"}
    p_values = [
        [
            f"{test.name}: {', '.join(groups)}",
            published.get(groups, ""),
            *(f"{t[groups].p:.2g}" for t in tests),
        ]
        for groups, test in sorted(tests[0].items(), key=lambda item: (-len(item[0]), item[0]))
    ]
    header = ["Published", *PROTOCOLS]
    return f"{table(['Model', *header], rows)}\n\n{table(['p-value', *header], p_values)}"
