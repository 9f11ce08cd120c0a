"""Which requests share a Job. It changes what a search costs, never what it finds."""

import math
from collections.abc import Sequence
from typing import Literal

from searchrun.api.execution import MAX_CANDIDATES_PER_JOB
from searchrun.engine.needs.base import Need

_START_UP_SECONDS = 5  # to start a Pod and import TensorFlow; less work is not worth another Job


def pack(needs: Sequence[Need], per_job: int | Literal["auto"], slots: int) -> list[list[Need]]:
    """The longest first. A retry runs alone, so what killed its Job cannot take others again."""
    needs = sorted(needs, key=lambda need: -need.cost)
    retries = [[need] for need in needs if need.attempt]
    fresh = [need for need in needs if not need.attempt]
    if per_job == "auto":
        return retries + _balance(fresh, slots - len(retries))
    return retries + [fresh[start : start + per_job] for start in range(0, len(fresh), per_job)]


def _balance(needs: list[Need], slots: int) -> list[list[Need]]:
    """Each goes to the Job with the least work so far."""
    worthwhile = int(sum(need.cost for need in needs) / _START_UP_SECONDS)
    count = max(1, min(slots, worthwhile), math.ceil(len(needs) / MAX_CANDIDATES_PER_JOB))
    jobs: list[list[Need]] = [[] for _ in range(count)]
    for need in needs:
        with_room = (job for job in jobs if len(job) < MAX_CANDIDATES_PER_JOB)
        min(with_room, key=lambda job: sum(other.cost for other in job)).append(need)
    return [job for job in jobs if job]
