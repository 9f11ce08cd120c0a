"""Finding what no run's records refer to."""

import re
from collections.abc import Collection

from searchrun.api.base import UserError
from searchrun.api.keys import dataset_key
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.store.base import Store

_OURS = re.compile(r"trials/[0-9a-f]{16}/|prepared/[0-9a-f]{16}\.npz$")


def find_garbage(store: Store, forget: Collection[str] = ()) -> list[str]:
    """The keys to remove, results first, so that an interrupted removal leaves nothing to reuse
    whose checkpoint is gone. Users' own files are never among them."""
    # These are listed before the runs, so a run that starts meanwhile has nothing among them.
    stored = list(filter(_OURS.match, [*store.keys("trials"), *store.keys("prepared")]))
    records = [key.split("/") for key in store.keys("runs")]
    runs = sorted({(parts[1], parts[2]) for parts in records if len(parts) > 3})
    if unknown := sorted(set(forget) - dict(runs).keys()):
        raise UserError(f"the store has no run {unknown[0]}")

    data: set[str] = set()
    candidates: set[str] = set()
    troubles: dict[str, str] = {}
    for ledger in (Ledger(store, RunKey(*run)) for run in runs if run[0] not in forget):
        if ledger.damaged or not (ledger.state and ledger.state.ended):
            name = ledger.run.name
            troubles[name] = ledger.damaged[0] if ledger.damaged else f"run {name} is unfinished"
        if plan := ledger.plan:
            data |= {dataset_key(n) for n in (plan.prepared.data, plan.prepared.test_data) if n}
        candidates |= {trial.id for trial in ledger.trials.values()}
    if troubles:
        options = " ".join(f"--forget {name}" for name in (*forget, *troubles))
        raise UserError(
            f"{'; '.join(troubles.values())}; let that finish, or give it up with {options}"
        )

    garbage = [key for key in stored if key not in data and key.split("/")[1] not in candidates]
    for name in forget:
        garbage += store.keys(f"runs/{name}")
    return sorted(garbage, key=lambda key: not key.endswith("/result.json"))
