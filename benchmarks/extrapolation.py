"""How well epoch 30 is predicted from 15, beside the plain rules."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.stats import spearmanr

from benchmarks.common import Bench, draw, scratch, table, timed
from benchmarks.trials import FD001, ONE_FOLD, PLAIN
from searchrun.api.tasks.base import PresetName
from searchrun.search.extrapolation import extrapolate
from tests.support import papers_curves, real_data
from tests.trainer import running_trainer

PREDICTORS = {
    "`extrapolate`": partial(extrapolate, final_epoch=30),
    "Lowest value so far": min,
    "Last value": lambda curve: curve[-1],
}


def _record(preset: PresetName, gpus: int) -> np.ndarray:
    cases = [genes | ({} if preset == "paper" else PLAIN) for genes in draw(40)]
    with (
        scratch() as folder,
        running_trainer(folder, real_data(FD001), preset, rul=ONE_FOLD) as trainer,
    ):
        requests = [trainer.request(genes, 30, gpus=gpus) for genes in cases]
        return np.array([trainer.run(request)[0].curves["rmse"] for request in requests])


def accuracy(bench: Bench) -> str:
    sets = {"N-CMAPSS, the authors' 100": papers_curves(real_data("curves/ncmapss_100.csv"))}
    with ThreadPoolExecutor() as pool:
        recorded = pool.map(partial(_record, gpus=bench.gpus), ("default", "paper"))
        sets |= zip(("FD001, 40", "FD001, 40, `preset: paper`"), recorded, strict=True)
    rows, slowest = [], 0.0
    for name, curves in sets.items():
        for predictor, predict in PREDICTORS.items():
            seconds, predicted = np.transpose([timed(predict, curve[:15]) for curve in curves])
            errors, slowest = abs(predicted - curves[:, -1]), max(slowest, seconds.max())
            rank = spearmanr(predicted, curves[:, -1]).statistic
            rows.append([name, predictor, f"{rank:.3f}", np.median(errors), errors.max()])
    header = ["Curves", "Predictor", "Spearman", "Median error", "Worst error"]
    return f"{table(header, rows)}\n\nThe slowest prediction took {1e3 * slowest:.1f} ms."
