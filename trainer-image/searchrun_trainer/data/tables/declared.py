"""What a spec declares about how its tables are written."""

from dataclasses import replace

from searchrun.api.base import UserError
from searchrun.api.data import Data, Resample
from searchrun_trainer.portable.cells import label_of
from searchrun_trainer.portable.spelling import Resampling, Spelling
from searchrun_trainer.portable.zones import zone_rules


def declared_spelling(data: Data, learned: Spelling | None = None) -> Spelling:
    """With what a model has `learned` from its training data, where the spec says nothing."""
    learned = learned or Spelling()
    if data.timezone:
        try:
            zone_rules(data.timezone)
        except ValueError as error:
            raise UserError(f"data.timezone: {error}") from None
    markers = data.missing_values
    return replace(
        learned,
        date_format=data.date_format,
        zone=data.timezone or learned.zone,
        decimal=data.decimal,
        gap_markers=None if markers is None else tuple(map(label_of, markers)),
        resampling=(learned.resampling or _resampling(data.resample)) if data.resample else None,
    )


def _resampling(resample: Resample) -> Resampling:
    is_log = None if resample.empty_bins is None else resample.empty_bins == "zero"
    return Resampling(every=resample.every, how=resample.how, is_log=is_log)
