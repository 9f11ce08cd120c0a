"""Series beside their scaled forms."""

from dataclasses import dataclass
from functools import cached_property

from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.portable.preprocessing import Preprocessing


@dataclass(frozen=True)
class ScaledPanel:
    raw: Panel
    inputs: SeriesContract
    preprocessing: Preprocessing

    @cached_property
    def with_gaps(self) -> Panel:
        """For labels."""
        return self.inputs.scaled(self.raw, self.preprocessing)

    @cached_property
    def filled(self) -> Panel:
        """For inputs."""
        return self.with_gaps.filled()

    @property
    def known(self) -> int:
        """How many of the last scaled signals are known ahead."""
        holiday_terms = self.with_gaps.values.shape[1] - len(self.inputs.signals)
        return int(self.inputs.known + holiday_terms)
