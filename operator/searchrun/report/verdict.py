"""What the commands and the report both say about a model."""

from typing import NamedTuple

from searchrun.api.status import Recipe, Status


class BetterBaseline(NamedTuple):
    name: str
    sentence: str


def better_baseline(status: Status, validation_error: float) -> BetterBaseline | None:
    """The best baseline that beats this error in validation. A model that was picked by its test
    error would have no test left."""
    best = min(status.baselines, key=lambda baseline: baseline.validation_error, default=None)
    if not best or best.validation_error >= validation_error:
        return None
    return BetterBaseline(
        best.name,
        f"The baseline {best.name} beats this model on the validation data: "
        f"{str(status.metric).upper()} {best.validation_error:.5g} against "
        f"{validation_error:.5g}.",
    )


def describe_ensemble(members: Recipe) -> str:
    return " + ".join(f"{member.weight:.2f} {member.id}" for member in members)
