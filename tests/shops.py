"""Made-up daily sales of shops that differ in size, in length and in their last day."""

import numpy as np
import pandas as pd

WEEK = np.array([1, 0.9, 0.9, 1, 1.2, 1.5, 0.6])
TASK = {"series": "shop", "time": "day", "value": "sold", "horizon": 7, "metric": "mase"}
TASK |= {"known": ["promo"], "inputs": ["area"]}


def shops(count=12, days=150):
    """A promotion sells half as much again."""
    rng, frames = np.random.default_rng(0), []
    for number in range(count):
        day = pd.date_range("2023-01-02", periods=days)[3 * number : days - number % 3]
        promo = rng.random(len(day)) < 0.2
        mean = 10.0 ** (1 + number % 4) * WEEK[day.day_of_week] * (1 + 0.5 * promo)
        sold = (mean * rng.normal(1, 0.03, len(day))).round(2)
        columns = {"day": day, "sold": sold, "promo": promo.astype(int), "area": 50 + number}
        frames.append(pd.DataFrame({"shop": f"shop {number}"} | columns))
    return pd.concat(frames, ignore_index=True)


def with_next_week(frame, promo=(0, 1, 0, 0, 0, 0, 0)):
    ahead = [
        pd.DataFrame({"shop": shop, "day": pd.date_range(last, periods=8)[1:], "promo": promo})
        for shop, last in frame.groupby("shop").day.max().items()
    ]
    return pd.concat([frame, *ahead], ignore_index=True)
