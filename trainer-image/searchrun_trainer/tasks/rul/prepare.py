"""From a spec to a fleet that is ready for training, and one for the test."""

from dataclasses import replace
from itertools import compress

import numpy as np

from searchrun.api.base import UserError, digest, rounded
from searchrun.api.spec import Spec
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.pipeline import PreparedData
from searchrun_trainer.portable.cells import name_of
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.preprocessing import SpikeFilter
from searchrun_trainer.portable.rul.calibration import LifeBounds
from searchrun_trainer.portable.rul.contract import FleetContract
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.tasks.rul import scaling, split
from searchrun_trainer.tasks.rul.alarm import check_alarm
from searchrun_trainer.tasks.rul.censoring import observation_weights
from searchrun_trainer.tasks.rul.contract import (
    find_age_range,
    find_signal_ends,
    fit_contract,
    fit_regime_limits,
    with_wear_check,
)
from searchrun_trainer.tasks.rul.datasets import TestFleet, TrainingFleet
from searchrun_trainer.tasks.rul.description import describe_fleet, describe_split
from searchrun_trainer.tasks.rul.fleet import FleetSource, select_signals, with_signals
from searchrun_trainer.tasks.rul.labelling import Labeller
from searchrun_trainer.tasks.rul.signals import find_unused_signals
from searchrun_trainer.tasks.rul.sources import read_test, read_units
from searchrun_trainer.tasks.rul.summaries import index_window


def prepare_fleet(spec: Spec) -> PreparedData[TrainingFleet, TestFleet]:
    """Without its baselines."""
    assert spec.data
    assert spec.rul
    data, task, preset = spec.data, spec.rul, spec.rul.resolve(spec.preset)

    # 1. Read the units, and put those of the test aside.
    omissions = Omissions()
    source = read_units(data.uri, data, task, omissions)
    lives_read = [_outline(source.training), _outline(source.test)]
    fleet, test = split.hold_out_test(source, task, spec.seed, bool(data.test_uri))
    source = replace(source, training=fleet)

    # 2. Label the windows, and share them out among the folds.
    cap = split.find_cap(source, task)
    if task.alarm:
        check_alarm(task.alarm, source, cap)
    stride = task.stride or split.find_stride(source, cap, preset.limits_windows)
    windows = split.label_windows(fleet, stride, cap)
    folds = split.assign_folds(fleet, windows, task, preset.splits_by_unit, spec.seed)
    split.check_folds(source.title, windows.seen, folds)
    unlabelled = sum(np.isnan(fleet.labels(life, cap)).sum() for life in fleet.lives)
    omissions.add(
        source.title, "reading", "no window ends there, as its target has a gap", unlabelled
    )
    fold_count = int(folds.max()) + 1

    # 3. Fit the preprocessing. The units of a single validation set are kept from it.
    keeps_validation_out = preset.splits_by_unit and fold_count == 1
    fitted = folds == split.TRAINING if keeps_validation_out else np.ones(len(folds), bool)
    seen = [fleet.lives[number] for number in np.unique(windows.lives[fitted])]
    low, high = scaling.find_ranges(fleet, seen)
    dropped = find_unused_signals(source, task, varies=high > low)
    for name, reason in dropped.items():
        omissions.add(source.title, "column", reason, 1, [name])
    kept = [number for number, name in enumerate(fleet.names) if name not in dropped]
    sampled = scaling.sample_rows(seen)
    lowest, highest = (ends[kept] for ends in find_signal_ends(fleet, seen, sampled, low, high))
    inputs = fit_contract(source, seen, kept, lowest, highest)
    spikes = SpikeFilter(lowest, highest) if preset.standardises else None
    preprocessing = scaling.fit_scaling(
        fleet.signals[sampled][:, kept], low[kept], high[kept], spikes
    )

    # 4. Apply it, in place, find the operating regimes, and fill the gaps.
    series = select_signals(fleet, inputs.signals, source.title)
    gaps, outside = np.zeros((2, len(kept)))
    for life in fleet.lives:
        readings = series[life.rows]
        gaps += np.isnan(readings).sum(axis=0)
        outside += ((readings < lowest) | (readings > highest)).sum(axis=0)
        series[life.rows] = preprocessing.scale(readings)
    if spikes:
        spiked = compress(inputs.signals, outside)
        omissions.add(
            source.title, "reading", "a spike, taken as a gap", int(outside.sum()), spiked
        )
    regimes = scaling.fit_regimes(series[sampled], _condition_columns(source, task, inputs))
    if regimes:
        inputs = replace(inputs, regime_limits=fit_regime_limits(regimes, series[sampled]))
    for life in fleet.lives:
        series[life.rows] = inputs.fill(series[life.rows]).values
    inputs = with_wear_check(inputs, seen, series, regimes)

    # 5. Complete the lives that were not seen to fail.
    typical = split.typical_life(fleet)
    scaled = replace(fleet, names=inputs.signals, signals=series)
    window = index_window(typical.rows, regimes)
    labeller = Labeller(scaled, windows, window, cap, inputs.timing.step)
    fold_labels = [labeller.fold_labels(folds == fold) for fold in range(fold_count)]
    training = TrainingFleet(
        age=fleet.ages(),
        life_starts=fleet.life_starts(),
        life_ends=fleet.life_ends(),
        failed=fleet.failed(),
        last=windows.last,
        lives=windows.lives,
        seen=windows.seen,
        tails=labeller.tails(),
        weights=observation_weights(fleet, windows.last),
        series=series,
        fold_labels=np.array(fold_labels, np.float32),
        folds=folds.astype(np.int8),
        inputs=inputs,
        preprocessing=preprocessing,
        regimes=regimes,
        typical_life=typical.length,
        ages=find_age_range(fleet, cap),
        bounds=LifeBounds(cap, preset.clips_predictions),
        label_scale=float(np.abs(windows.seen[fitted]).max()) if preset.scales_labels else 1.0,
        decay=preset.decay,
        shrinks_predictions=preset.shrinks_predictions,
        exports_from_all=preset.exports_from_all,
        shape=DataShape(
            signals=len(kept),
            windows=sum(int((folds != fold).sum()) for fold in range(fold_count)),
            folds=fold_count,
            life=typical.rows,
            regimes=len(regimes.centroids) if regimes else 1,
        ),
    )

    # 6. Label the test units.
    spelling = source.conventions.spelling
    if data.test_uri:
        test = read_test(source, data, task, omissions, replace(inputs, spelling=spelling))
        lives_read.append(_outline(test))
    last_rows_only = source.score_last_rows or bool(data.test_labels_uri)
    test_stride = None if last_rows_only else stride
    tested = _test_fleet(source.title, test, training, labeller, test_stride) if test else None

    subject = digest(
        lives_read, cap if task.cap or source.conventions.cap != "from lives" else None
    )
    description = describe_split(source.title, fleet, training, test, preset.splits_by_unit)
    details = describe_fleet(fleet, training, tested, stride, dropped, gaps / len(series))
    if unit := source.conventions.target_unit:
        details["Target"] = f"{task.target}, converted from {unit} to days"
    return PreparedData(training, tested, description, details, subject, omissions, spelling)


def _outline(fleet: Fleet | None) -> list[tuple[int, str, float]]:
    """Each life's rows, ending and length, which is what its labels follow from."""
    lives = fleet.lives if fleet else ()
    return sorted((x.row_count, x.ending, rounded(x.end - x.born, 6)) for x in lives)


def _condition_columns(source: FleetSource, task: Rul, inputs: FleetContract) -> list[int]:
    """The places, among the model's signals, of those that say how a unit is run."""
    wanted = set(source.conventions.conditions)
    if task.conditions is not None:
        wanted = set(map(name_of, task.conditions))
    unknown = sorted(wanted - set(source.training.names))
    if unknown and not source.conventions.screened:
        raise UserError(f"{source.title} has no column {unknown[0]} (rul.conditions)")
    columns = map(source.conventions.column_of, inputs.signals)
    return [place for place, column in enumerate(columns) if column in wanted]


def _test_fleet(
    title: str, test: Fleet, training: TrainingFleet, labeller: Labeller, stride: int | None
) -> TestFleet:
    windows = split.label_windows(test, stride, training.bounds.cap)
    if not len(windows.last):
        raise UserError(f"{title}: no test unit has a labelled window; lower rul.stride")
    test = with_signals(test, training.inputs.signals, title)
    tails = labeller.test_tails(test, training.preprocessing, training.inputs)
    return TestFleet.of(test, windows, tails, training.bounds)
