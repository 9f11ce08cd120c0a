"""Where a run stands, and what it needs to go on."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from searchrun.api.problems import ALL_TRIALS_FAILED, Problem
from searchrun.api.status import Phase
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs.base import Need
from searchrun.engine.needs.models import NeedModels
from searchrun.engine.needs.trial import NeedTrial


@dataclass(frozen=True)
class PendingWork:
    phase: Phase
    needs: list[Need] = field(default_factory=list)
    remark: Problem | None = None
    models: NeedModels | None = None
    """With the final front, once that is known."""


def failed(reason: str, message: str) -> PendingWork:
    return PendingWork("Failed", remark=Problem(reason=reason, message=message))


def all_failed(ledger: Ledger, why: str = "no candidate could be trained") -> PendingWork:
    return failed(ALL_TRIALS_FAILED, f"{why}; one says {ledger.first_failure()}")


def still_open(needs: Iterable[NeedTrial]) -> list[Need]:
    return [need for need in needs if not need.trial]
