"""Chronos-Bolt small and AutoETS: `python forecasters.py QUESTION.npz ANSWER.npz`.

It runs in an environment of its own, since statsforecast needs an older pandas.
"""

import sys

import numpy as np
import pandas as pd
import torch
from chronos import BaseChronosPipeline
from statsforecast.models import AutoETS

_CONTEXT, _BATCH = 2048, 32  # the first is all that Chronos-Bolt reads
_ETS_STEPS, _ETS_SEASON = 2000, 24


def by_chronos(pasts: list[np.ndarray], horizon: int) -> dict[str, np.ndarray]:
    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-bolt-small")
    contexts = [torch.tensor(past[-_CONTEXT:], dtype=torch.float32) for past in pasts]
    batches = (contexts[start : start + _BATCH] for start in range(0, len(contexts), _BATCH))
    deciles = np.concatenate([pipeline.predict(batch, horizon) for batch in batches])
    return {"chronos median": deciles[:, 4], "chronos mean": deciles.mean(axis=1)}


def by_ets(pasts: list[np.ndarray], horizon: int, season: int, fitted_steps: int) -> np.ndarray:
    """Of one series. It is fitted once, and its state follows the series to each origin."""
    start = max(0, fitted_steps - _ETS_STEPS)
    filled = pd.Series(pasts[-1]).ffill().to_numpy()
    model = AutoETS(season if season <= _ETS_SEASON else 1).fit(filled[start:fitted_steps])
    return np.array([model.forward(filled[start : len(past)], horizon)["mean"] for past in pasts])


if __name__ == "__main__":
    question = dict(np.load(sys.argv[1]))
    ends = zip(question["firsts"], question["origins"] + 1, strict=True)
    pasts, horizon = [question["values"][slice(*each)] for each in ends], int(question["horizon"])
    answer = by_chronos(pasts, horizon)
    if season := int(question["season"]):
        answer["ets"] = by_ets(pasts, horizon, season, int(question["fitted_steps"]))
    np.savez(sys.argv[2], **answer)
