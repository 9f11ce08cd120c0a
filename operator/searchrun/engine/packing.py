"""Which requests share a Job. It changes what a search costs, never what it finds."""

import math
from collections.abc import Sequence
from typing import Literal

from searchrun.api.execution import MAX_CANDIDATES_PER_JOB
from searchrun.engine.needs.base import Need

_MOST_BYTES = 80_000  # of a Job's requests, which travel in an environment variable of 128 KiB


def pack(
    needs: Sequence[Need], per_job: int | Literal["auto"], slots: int, start_up: float
) -> list[list[Need]]:
    """Of each turn, the longest first. A retry runs alone, so what killed its Job cannot take
    others again.

    `start_up` is the seconds that a Job takes to start; less work is not worth another one.
    """
    needs = sorted(needs, key=lambda need: (need.turn, -need.cost))
    retries = [[need] for need in needs if need.attempt]
    fresh = [need for need in needs if not need.attempt]
    room = MAX_CANDIDATES_PER_JOB if per_job == "auto" else per_job
    if room > 1 and fresh:
        size = max(len(need.request().model_dump_json()) for need in fresh)
        room = max(1, min(room, _MOST_BYTES // size))
    if per_job != "auto":
        return retries + [fresh[start : start + room] for start in range(0, len(fresh), room)]
    worthwhile = int(sum(need.cost for need in fresh) / start_up)
    count = max(1, min(slots - len(retries), worthwhile), math.ceil(len(fresh) / room))
    return retries + _balance(fresh, count, room)


def _balance(needs: list[Need], count: int, room: int) -> list[list[Need]]:
    """Each goes to the Job with the least work so far."""
    jobs: list[list[Need]] = [[] for _ in range(count)]
    for need in needs:
        with_room = (job for job in jobs if len(job) < room)
        min(with_room, key=lambda job: sum(other.cost for other in job)).append(need)
    return [job for job in jobs if job]
