"""Finding what no run's records refer to."""

import re

from searchrun.api.base import UserError
from searchrun.api.keys import dataset_key
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.store.base import Store

_OURS = re.compile(r"trials/[0-9a-f]{16}/|prepared/[0-9a-f]{16}\.npz$")


def find_garbage(store: Store, forget: str | None = None) -> list[str]:
    """The keys to remove, results first, so that an interrupted removal leaves nothing to reuse
    whose checkpoint is gone. Users' own files are never among them."""
    records = [key.split("/") for key in store.keys("runs")]
    runs = sorted({(parts[1], parts[2]) for parts in records if len(parts) > 3})
    if forget and forget not in dict(runs):
        raise UserError(f"the store has no run {forget}")
    data: set[str] = set()
    candidates: set[str] = set()
    for ledger in (Ledger(store, RunKey(*run)) for run in runs if run[0] != forget):
        if ledger.damaged or not (ledger.state and ledger.state.ended):
            name = ledger.run.name
            trouble = ledger.damaged[0] if ledger.damaged else f"run {name} is unfinished"
            raise UserError(f"{trouble}; let the run finish, or give it up with --forget {name}")
        if plan := ledger.plan:
            data |= {dataset_key(n) for n in (plan.prepared.data, plan.prepared.test_data) if n}
        candidates |= {trial.id for trial in ledger.trials.values()}

    garbage = [key for key in store.keys("trials") if key.split("/")[1] not in candidates]
    garbage += [key for key in store.keys("prepared") if key not in data]
    garbage = list(filter(_OURS.match, garbage))
    garbage += store.keys(f"runs/{forget}") if forget else []
    return sorted(garbage, key=lambda key: not key.endswith("/result.json"))
