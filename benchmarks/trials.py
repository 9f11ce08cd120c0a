"""Whole trials, beside `keras.fit`."""

from statistics import geometric_mean, mean, stdev

from benchmarks.accuracy import radon_file
from benchmarks.common import Bench, draw, name_of, pinned, scratch, table, timed
from searchrun.api.genes import Genes
from searchrun.api.tasks.forecast import Forecast
from tests.support import real_data
from tests.trainer import Trainer, running_trainer

FD001 = "cmapss/train_FD001.txt"
HANDCRAFTED = {"layers": 3, "filters": 10, "kernel": 10, "dense": 50}
ONE_FOLD = {"testFraction": 0, "folds": 1}
PLAIN = {"window": 30, "learningRate": 3e-4}
"""With these, the paper's networks learn under the default preset."""


def _keras_trials(bench: Bench, trainer: Trainer, cases: list[Genes]) -> list[list[float]]:
    """Each at the oneDNN setting under which its steps are faster."""
    on, off = (bench.contend("keras.fit", cases, TF_ENABLE_ONEDNN_OPTS=s) for s in "10")
    place = {"store": str(trainer.store.root), "data": trainer.training.data}
    results = {}
    for setting in "10":
        chosen = [i for i in range(len(cases)) if (on[i] < off[i]) == (setting == "1")]
        trials = [place | {"genes": cases[i]} for i in chosen]
        answers = bench.contend("keras trial", trials, TF_ENABLE_ONEDNN_OPTS=setting)
        results |= zip(chosen, answers, strict=True)
    return [results[i] for i in range(len(cases))]


def whole_trial(bench: Bench) -> str:
    cases = draw(6)
    with (
        scratch() as folder,
        pinned(1),
        running_trainer(folder, real_data(FD001), "paper") as trainer,
    ):
        trainer.run(trainer.request(cases[0], 0))  # neither side pays for importing TensorFlow
        ours = [timed(trainer.run, trainer.request(g, 30, gpus=bench.gpus))[0] for g in cases]
        theirs = [seconds for seconds, _ in _keras_trials(bench, trainer, cases)]
    return _ratios("Layers, filters, kernel, dense", list(map(name_of, cases)), ours, theirs)


def forecast_trial(bench: Bench) -> str:
    cases = draw(6, Forecast())
    with (
        scratch() as folder,
        pinned(1),
        running_trainer(folder, radon_file(folder), "paper", forecast={}) as trainer,
    ):
        trainer.run(trainer.request(cases[0], 0))
        ours = [
            timed(trainer.run, trainer.request(g, g["epochs"], gpus=bench.gpus))[0] for g in cases
        ]
        place = {"store": str(trainer.store.root), "data": trainer.training.data}
        trials = [place | {"genes": genes} for genes in cases]
        settings = [bench.contend("keras trial", trials, TF_ENABLE_ONEDNN_OPTS=s) for s in "10"]
    theirs = [min(on[0], off[0]) for on, off in zip(*settings, strict=True)]
    names = [", ".join(str(g[name]) for name in ("window", "epochs", "batchSize")) for g in cases]
    return _ratios("Window, epochs, batch", names, ours, theirs)


def _ratios(title: str, names: list[str], ours: list[float], theirs: list[float]) -> str:
    rows = [[name, a, b, b / a] for name, a, b in zip(names, ours, theirs, strict=True)]
    rows.append(["Geometric mean", "", "", f"**{geometric_mean(row[3] for row in rows):.1f}**"])
    return table([title, "SearchRun, s", "`keras.fit`, s", "Times faster"], rows)


def agreement(bench: Bench) -> str:
    genes = draw(1)[0] | HANDCRAFTED | PLAIN
    with scratch() as folder, running_trainer(folder, real_data(FD001), rul=ONE_FOLD) as trainer:
        requests = [trainer.request(genes, 30, seed=seed, gpus=bench.gpus) for seed in range(5)]
        ours = [trained.curves["rmse"][-1] for trained in trainer.run(*requests)]
        theirs = [error for _, error in _keras_trials(bench, trainer, [genes] * 5)]
    rows = [
        [name, f"{mean(errors):.2f}", f"{stdev(errors):.2f}", ", ".join(f"{e:.2f}" for e in errors)]
        for name, errors in (("SearchRun", ours), ("`keras.fit`", theirs))
    ]
    return table(["", "Mean RMSE", "Standard deviation", "Each seed"], rows)
