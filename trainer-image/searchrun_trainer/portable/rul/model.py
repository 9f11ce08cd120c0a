"""A model of the life left."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Array
from ..limits import Statuses, too_short
from ..model import Model, Networks, PredictionRow
from ..preprocessing import SpikeFilter
from ..spelling import Spelling
from ..table import Table
from ..times import format_times
from ..zones import DAY
from .calibration import RulCalibration
from .contract import STARTS_WORN, FleetContract
from .fleet import Fleet
from .members import RulMember
from .regimes import Filled
from .spans import read_span


class RulPrediction(NamedTuple):
    unit: str
    time: str
    rul: float | None
    lower: float | None
    upper: float | None
    status: str
    risk: float | None = None
    alarm: bool | None = None


@dataclass(frozen=True, kw_only=True)
class RulModel(Model):
    inputs: FleetContract
    members: tuple[RulMember, ...]
    calibration: RulCalibration
    alarm_threshold: float | None = None
    """A unit is in alarm when no more life than this is predicted."""
    risk_horizon: float | None = None
    """Set by `with_risk`."""

    kind = "rul"

    @property
    def header(self) -> tuple[str, ...]:
        asked = {"risk": self.risk_horizon is not None, "alarm": self.alarm_threshold is not None}
        return tuple(name for name in RulPrediction._fields if asked.get(name, True))

    @property
    def parameters(self) -> int:
        """Members share the numbers of a step that they have in common."""
        of_steps: dict[str, int] = {}
        for member in self.members:
            for step in member.window.preprocessing:
                of_steps[step.kind] = max(of_steps.get(step.kind, 0), step.parameters)
        return super().parameters + sum(of_steps.values()) + self.calibration.parameters

    def with_risk(self, within: str | float) -> Self:
        if not self.calibration.risks:
            raise ValueError("this model is from before risks were calibrated; refit it")
        horizon, cap = (
            read_span(within, self.inputs.spelling, "--within"),
            self.calibration.bounds.cap,
        )
        if cap and horizon > cap:
            unit = " days" if self.inputs.dated else ""
            raise ValueError(
                f"this model sees only {cap:g}{unit} ahead; "
                "lower --within, or train with a higher rul.cap"
            )
        return replace(self, risk_horizon=horizon)

    def preprocess(self, readings: Array) -> Filled:
        """Of one life."""
        return self.inputs.fill(self.preprocessing.scale(readings))

    def predict(self, networks: Networks, readings: Array, age: Array, rows: Array) -> Array:
        """The life left at each of these rows of one life, and its 90% interval, as (row, 3)."""
        return self._from_scaled(networks, self.preprocess(readings).values, age, rows)

    def _from_scaled(self, networks: Networks, scaled: Array, age: Array, rows: Array) -> Array:
        total = np.zeros(len(rows))
        for member in self.members:
            blocks = member.window.gather(scaled, age, rows)
            total += member.weight * np.concatenate([member.predict(b, networks) for b in blocks])
        return self.calibration.apply(total, age[rows])

    def predict_table(
        self, networks: Networks, table: Table, events: Table | None, every: bool
    ) -> list[PredictionRow]:
        fleet, spelling = self.inputs.read_fleet(table, events)
        return self.predict_fleet(networks, fleet, spelling, every)

    def predict_fleet(
        self, networks: Networks, fleet: Fleet, spelling: Spelling, every: bool
    ) -> list[PredictionRow]:
        """For each unit's last reading, or for `every` reading of every life."""
        latest_lives = {life.unit: life for life in fleet.lives}.values()
        units, chosen, by_life, statuses = [], [], [], []
        for life in fleet.lives if every else latest_lives:
            rows = np.arange(0 if every else life.row_count - 1, life.row_count)
            units += [life.unit] * len(rows)
            chosen.append(life.rows.start + rows)
            values, own = self.predict_life(
                networks, fleet.signals[life.rows], fleet.age(life), rows
            )
            by_life.append(values)
            statuses.append(own)
        instants = fleet.time[np.concatenate(chosen)]
        if self.inputs.dated:
            instants = np.round(DAY * instants, 3)
        times = format_times(instants, spelling)
        return self._rows(units, times, np.concatenate(by_life), Statuses.joined(statuses))

    def _rows(
        self, units: Sequence[str], times: Sequence[str], predicted: Array, statuses: Statuses
    ) -> list[PredictionRow]:
        rul, lower, upper = statuses.withhold(predicted).T
        risks = alarms = np.full(len(units), None)
        if self.risk_horizon is not None and self.calibration.risks:
            risks = statuses.withhold(
                self.calibration.risks.risk(predicted[:, 0], self.risk_horizon).round(4)
            )
        if self.alarm_threshold is not None:
            alarms = statuses.withhold(predicted[:, 0] <= self.alarm_threshold)
        columns = (units, times, rul, lower, upper, statuses.reasons, risks, alarms)
        return list(map(RulPrediction, *columns))

    def needs(self) -> list[str]:
        inputs, timing = self.inputs, self.inputs.timing
        unit = " days" if inputs.dated else ""
        needs = [f"the columns {', '.join(inputs.columns)}"]
        if inputs.knows_age and not (inputs.threshold and inputs.threshold.relative):
            needs.append(f"a unit's last {self.history} readings, or all since it was new")
        else:
            needs.append("all of a unit's readings since it was new")
        if timing.step:
            widest = timing.widest_gap(self.spacing)
            needs.append(f"a reading every {timing.step:.4g}{unit}, or at least every {widest:.3g}")
        if ages := self.calibration.ages:
            needs.append(f"an age of at most {ages.limit:.4g}{unit}")
        return needs

    @property
    def history(self) -> int:
        """The rows that a window spans."""
        return max(member.window.length * member.window.spacing for member in self.members)

    @property
    def spacing(self) -> int:
        return min(member.window.spacing for member in self.members)

    @property
    def outlier_reach(self) -> int:
        """The rows whose predictions a value out of range spoils."""
        filters_spikes = any(isinstance(step, SpikeFilter) for step in self.preprocessing.steps)
        return 1 if filters_spikes else self.history

    def predict_life(
        self, networks: Networks, readings: Array, age: Array, rows: Array
    ) -> tuple[Array, Statuses]:
        """As `predict`, for readings that may be unlike the training data's."""
        inputs, timing, history = self.inputs, self.inputs.timing, self.history
        grid = timing.regrid(age)
        filled = self.preprocess(readings)
        scaled = filled.values
        statuses = Statuses(len(rows))

        inputs.check_threshold(statuses, readings, rows)
        inputs.check_regimes(statuses, filled, rows)
        inputs.limits.check(
            statuses,
            inputs.signals,
            readings,
            rows,
            history,
            self.outlier_reach,
            timing.pace(age),
            filled.outliers,
        )
        sparse = timing.too_sparse(age, history, self.spacing)[rows]
        statuses.flag(sparse, timing.sparse_reason(self.spacing))
        if age[0] > timing.latest_start:
            short = grid.rows[rows] + 1 < history
            statuses.flag(short, too_short(history))
        if inputs.starts_worn(scaled, age[0]):
            statuses.flag(True, STARTS_WORN)
        if ages := self.calibration.ages:
            statuses.flag(age[rows] > ages.limit, ages.reason)
        grid_rows = np.maximum(grid.rows[rows], 0)
        return self._from_scaled(networks, scaled[grid.sources], grid.age, grid_rows), statuses
