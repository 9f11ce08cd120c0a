"""The one thing that a reader must not miss: whether a simple baseline does better."""

from searchrun.api.status import Baseline, FrontMember, Status


def better_baseline(status: Status, member: FrontMember) -> tuple[Baseline, str] | None:
    """The best baseline that beats this member, and a sentence that says so."""
    for data, field in (("validation", "validation_error"), ("test", "test_error")):
        own = getattr(member, field)
        best = min(status.baselines, key=lambda b: getattr(b, field) or 0, default=None)
        if best and own is not None and (theirs := getattr(best, field)) < own:
            metric = str(status.metric).upper()
            return best, (
                f"The baseline {best.name} beats this model on the {data} data: "
                f"{metric} {theirs:.5g} against {own:.5g}."
            )
    return None
