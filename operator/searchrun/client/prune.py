"""Finding what no run's records refer to."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from searchrun.api.base import UserError
from searchrun.api.keys import dataset_key
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.local.runner import is_superseded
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

    in_use: list[_InUse] = []
    troubles: dict[str, str] = {}
    for ledger in (Ledger(store, RunKey(*run)) for run in runs if run[0] not in forget):
        has_ended = (ledger.state and ledger.state.ended) or is_superseded(ledger.run, store)
        if ledger.damaged or not has_ended:
            name = ledger.run.name
            troubles[name] = ledger.damaged[0] if ledger.damaged else f"run {name} is unfinished"
        in_use.append(_InUse.of(ledger))
    if troubles:
        options = " ".join(f"--forget {name}" for name in (*forget, *troubles))
        raise UserError(
            f"{'; '.join(troubles.values())}; let that finish, or give it up with {options}"
        )

    garbage = [key for key in stored if not any(key in each for each in in_use)]
    garbage += ["/".join(parts) for parts in records if parts[1] in forget]
    return sorted(garbage, key=lambda key: not key.endswith("/result.json"))


@dataclass(frozen=True)
class _InUse:
    """What one run refers to."""

    data: set[str]
    candidates: set[str]
    checkpoints: set[str | None] | None
    """Set for a custom trainer's run that has succeeded, which needs only its front's."""

    @classmethod
    def of(cls, ledger: Ledger) -> Self:
        plan, status = ledger.plan, ledger.state and ledger.state.status
        fingerprints = (plan.prepared.data, plan.prepared.test_data) if plan else ()
        checkpoints = None
        if plan and plan.spec.task.program and status and status.phase == "Succeeded":
            front = {member.id for member in status.front}
            trials = ledger.trials.values()
            checkpoints = {t.checkpoint for t in trials if t.id in front and t.mode == "full"}
        return cls(
            data=set(map(dataset_key, filter(None, fingerprints))),
            candidates={trial.id for trial in ledger.trials.values()},
            checkpoints=checkpoints,
        )

    def __contains__(self, key: str) -> bool:
        if self.checkpoints is not None and not key.endswith(".json"):
            return key in self.checkpoints
        return key in self.data or key.split("/")[1] in self.candidates
