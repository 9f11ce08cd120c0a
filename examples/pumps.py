"""Writes pumps.csv and events.csv into the current folder: made-up pumps, as a historian has them.

Forty pumps are read twice a day for a year. Some fail and are repaired, a few are replaced in time,
and most are still running.
"""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
readings = [["Pump", "Timestamp", "Vibration", "Bearing temp", "Flow", "Mode"]]
events = [["Pump", "Timestamp", "Event"]]
for number in range(1, 41):
    name, age = f"P-{number:02}", 0.0
    life = rng.uniform(150, 340) if number % 5 in (0, 1) else 2000
    for half_days in range(730):
        when = f"{datetime(2025, 1, 1) + timedelta(hours=12 * half_days):%Y-%m-%d %H:%M}"
        wear, high = np.exp((age - life) / 45), rng.random() < 0.3
        vibration = 2 + 3 * wear + 1.5 * high + rng.normal(0, 0.25)
        temperature = 55 + 12 * wear + 9 * high + rng.normal(0, 1.5)
        flow = (
            "" if rng.random() < 0.02 else round(100 + 40 * high - 9 * wear + rng.normal(0, 2), 1)
        )
        mode = "high" if high else "normal"
        readings.append([name, when, round(vibration, 2), round(temperature, 1), flow, mode])
        age += 0.5
        if age >= life or (number % 20 < 2 and age >= life - 30):
            events.append([name, when, "failure" if age >= life else "replacement"])
            age, life = 0.0, 2000

for file, rows in (("pumps.csv", readings), ("events.csv", events)):
    with Path(file).open("w", newline="") as out:
        csv.writer(out).writerows(rows)
