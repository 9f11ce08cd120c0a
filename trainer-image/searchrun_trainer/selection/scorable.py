"""Which of the predictions on new data can be scored."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.limits import OK, Statuses
from searchrun_trainer.portable.omissions import Omissions


def scorable(
    title: str, learned: Array, statuses: Sequence[Statuses], omissions: Omissions
) -> Array:
    """For each, whether no model has learned from its label, and none withholds it."""
    joint = Statuses(len(learned))
    joint.flag(learned, "a model has learned from them")
    for each in statuses:
        joint.reasons = np.where(joint.reasons == OK, each.reasons, joint.reasons)
    kept = joint.reasons == OK
    reasons = Counter(joint.reasons[~kept].tolist())
    for reason, count in reasons.most_common():
        omissions.add(title, "prediction", reason, count)
    if not kept.any():
        why = reasons.most_common(1)[0][0] if reasons else "none has a label"
        raise UserError(f"{title}: no predictions can be scored, as {why}")
    return np.asarray(kept)
