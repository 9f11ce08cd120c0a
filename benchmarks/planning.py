"""Risks, alarms and the choice of signals, on C-MAPSS's training engines, through the CLI."""

import numpy as np
import pandas as pd

from benchmarks.censoring import EVENTS, SETTINGS, deployed, engines
from benchmarks.common import Bench, table
from benchmarks.peers.in_xgboost import survival_risks

_FOLDS, _WITHIN, _CAP = 3, 30, 125
_LEAD_TIME, _FAILURE_COST = 10, 10
_GOOD = 1.1  # times the best validation error


def risks_and_alarms(bench: Bench) -> str:
    fleet, by_fold = engines("FD002"), []
    alarm = {"leadTime": _LEAD_TIME, "failureCost": _FAILURE_COST, "replacementCost": 1}
    task = EVENTS | {"cap": _CAP, "conditions": SETTINGS, "alarm": alarm, "testFraction": 0}
    for fold in range(_FOLDS):
        seen, unseen = (fleet[(fleet.unit % _FOLDS == fold) == side] for side in (False, True))
        with deployed(seen, rul=task) as model:
            rows = model.predict(unseen, "--within", str(_WITHIN))
        peer, planned = survival_risks(seen, unseen, _WITHIN), model.card["alarm"]
        by_fold.append(rows.assign(peer=peer, fixed_age=planned["fixedAge"]))
    rows = pd.concat(by_fold, ignore_index=True)
    return f"{_risks(rows[rows.status == 'ok'])}\n\n{_alarms(rows)}"


def _risks(rows: pd.DataFrame) -> str:
    failed = rows.left <= _WITHIN
    fifths = rows.assign(failed=failed).groupby(np.minimum(5 * rows.risk, 4).astype(int))
    lines = [
        [
            f"{n / 5:g} to {(n + 1) / 5:g}",
            f"{len(x):,}",
            f"{x.risk.mean():.3f}",
            f"{x.failed.mean():.3f}",
        ]
        for n, x in fifths
    ]
    ours, peers = (np.mean(np.square(risk - failed)) for risk in (rows.risk, rows.peer))
    return (
        f"{table(['Risk', 'Readings', 'Mean risk', 'Share that failed'], lines)}\n\n"
        f"The Brier score is **{ours:.4f}**, and XGBoost's is {peers:.4f}."
    )


def _alarms(rows: pd.DataFrame) -> str:
    units = rows.groupby("unit")
    lives = units.time.max()
    first_alarms = rows.time.where(rows.alarm.isin([True])).groupby(rows.unit).min()
    plans = {"The alarm": first_alarms + _LEAD_TIME, "The best fixed age": units.fixed_age.first()}
    lines, costs = [], []
    for title, replaced_at in plans.items():
        caught = replaced_at <= lives
        spent = np.where(caught, 1, _FAILURE_COST).sum()
        costs.append(spent / replaced_at.where(caught, lives).sum())
        given_up = (lives - replaced_at)[caught].mean()
        lines.append([title, 1000 * costs[-1], f"{caught.sum()} of {len(lives)}", given_up])
    header = ["", "Cost of 1,000 cycles", "Failures caught", "Cycles given up"]
    return f"{table(header, lines)}\n\nThe alarm costs **{1 - costs[0] / costs[1]:.0%}** less."


def noise(bench: Bench) -> str:
    fleet, added = engines("FD001"), [f"noise{number}" for number in range(1, 6)]
    fleet[added] = np.random.default_rng(0).normal(size=(len(fleet), len(added))).round(3)
    with deployed(fleet, rul=EVENTS | {"cap": _CAP}) as model:
        signals = model.run.records.plan.prepared.details["Signals"].split(", ")
        exported = model.run.records.finished.exported
    front, lines = model.status.front, []
    smallest = next(m for m in front if m.validation_error <= _GOOD * front[-1].validation_error)
    models = {"The best": front[-1], "The smallest within 10% of it": smallest}
    models["Boosting"] = next(each for each in model.status.baselines if each.name == "boosting")
    for title, member in models.items():
        rises = exported(getattr(member, "id", "boosting")).importance
        read = [name for name in rises if name in signals]
        places = [str(place) for place, name in enumerate(read, start=1) if name in added]
        most = max((f"{rises[name]:.3f}" for name in read if name in added), key=float, default="")
        row = [title, f"{member.parameters:,}", member.validation_error, len(read)]
        lines.append([*row, ", ".join(places) or "not read", most])
    header = ["Model", "Parameters", "Validation RMSE", "Signals", "The noise's ranks"]
    return table([*header, "Its greatest importance"], lines)
