"""The one thing that a reader must not miss: whether a simple baseline does better."""

from operator import attrgetter
from typing import NamedTuple

from searchrun.api.status import FrontMember, Status


class BetterBaseline(NamedTuple):
    name: str
    sentence: str


def better_baseline(status: Status, member: FrontMember) -> BetterBaseline | None:
    """The best baseline that beats this member."""
    for data, field in (("validation", "validation_error"), ("test", "test_error")):
        own = getattr(member, field)
        if own is None or not status.baselines:
            continue
        best = min(status.baselines, key=attrgetter(field))
        if getattr(best, field) < own:
            return BetterBaseline(
                best.name,
                f"The baseline {best.name} beats this model on the {data} data: "
                f"{str(status.metric).upper()} {getattr(best, field):.5g} against {own:.5g}.",
            )
    return None
