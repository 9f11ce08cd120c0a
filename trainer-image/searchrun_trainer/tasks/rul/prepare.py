"""A fleet made ready for training and for the test, and what there is to say about it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.spec import Spec
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.data.dataset import Array, Dataset, How
from searchrun_trainer.data.tables.layout import name_of
from searchrun_trainer.portable.rul import scale
from searchrun_trainer.tasks.rul import scaling, split
from searchrun_trainer.tasks.rul.fleet import Fleet, FleetSource, Life
from searchrun_trainer.tasks.rul.signals import screen
from searchrun_trainer.tasks.rul.sources import read_test, read_units


def prepare_fleet(spec: Spec) -> tuple[Dataset, Dataset | None, dict[str, str]]:
    assert spec.data
    assert spec.rul
    data, task, paper = spec.data, spec.rul, spec.preset == "paper"
    source = read_units(data.uri, data, task)
    fleet, test = split.hold_out_test(source, task, spec.seed, bool(data.test_uri))
    source = replace(source, training=fleet)

    cap, (length, rows) = split.find_cap(source, task), split.typical_life(fleet)
    stride = task.stride or (
        source.conventions.paper_stride if paper else split.find_stride(fleet, cap)
    )
    windows = split.label_windows(fleet, stride, cap)
    folds = split.assign_folds(fleet, windows, task, paper, spec.seed)
    _check_folds(source.title, windows.labels, folds)
    count = int(folds.max()) + 1
    # With one validation set, its units are kept from the scaler; the paper's scaler sees them.
    trained = np.ones(len(folds), bool) if paper or count > 1 else folds == split.TRAINING
    seen = [fleet.lives[number] for number in np.unique(windows.lives[trained])]
    how, dropped = _fit(source, seen, task, paper)
    how |= {"cap": cap, "bounded": not paper, "life": length}

    series = fleet.select(how["signals"], source.title)
    gaps = sum(np.isnan(series[life.rows]).sum(axis=0) for life in fleet.lives) / len(series)
    for life in fleet.lives:
        series[life.rows] = scale(how, series[life.rows])
    how["regimes"] = _find_regimes(source, task, how, series[scaling.sample_rows(seen)])
    shape = DataShape(
        signals=len(how["signals"]),
        windows=sum(int((folds != fold).sum()) for fold in range(count)),
        folds=count,
        life=rows,
        regimes=len(how["regimes"]["center"]) if how["regimes"] else 1,
    )

    if data.test_uri:
        test = read_test(source, data, task, how["signals"])
    last_rows = source.score_last_rows or bool(data.test_labels_uri)
    tested = _test_dataset(test, how, None if last_rows else stride, source.title) if test else None

    validation = _describe_validation(fleet, windows, folds, paper)
    description = (
        f"{source.title}: {_count(fleet.lives)}; {shape.signals} signals; "
        f"{len(windows.last):,} windows; validation by {validation}"
    )
    about: How = {"task": "rul", "how": how, "shape": shape.to_dict()}
    about["labelScale"] = 1.0 if paper else float(np.abs(windows.labels[trained]).max())
    arrays = {"series": series, "folds": folds.astype(np.int8), **_arrays(fleet, windows)}
    details = {
        "Summary": description + (f"; test on {_count(test.lives)}" if test else "; no test"),
        "Lengths": _describe_lengths(fleet),
        "Failures": _list(life for life in fleet.lives if life.is_known),
        "Lives used only where the label is the cap": _list(
            x for x in fleet.lives if not x.is_known
        ),
        "Test": _describe_test(test, tested),
        "Cap": _describe_cap(cap, windows.labels, how["dated"]),
        "Stride": str(stride),
        "Signals": ", ".join(how["signals"]),
        "Columns dropped": ", ".join(f"{name} ({why})" for name, why in dropped.items()),
        "Gaps": ", ".join(
            f"{n} {g:.1%}" for n, g in zip(how["signals"], np.asarray(gaps), strict=True) if g
        ),
        "Operating regimes": str(shape.regimes),
    }
    return Dataset(arrays, about), tested, details


def _check_folds(title: str, labels: Array, folds: Array) -> None:
    for fold in range(max(0, folds.max(initial=0)) + 1):
        for name, part in (
            ("training", labels[folds != fold]),
            ("validation", labels[folds == fold]),
        ):
            if not len(part) or np.ptp(part) == 0:
                what = (
                    f"every {name} label is {part[0]:g}" if len(part) else f"{name} has no window"
                )
                raise UserError(
                    f"{title}: {what}; raise rul.cap, lower rul.stride or give more data"
                )


def _fit(
    source: FleetSource, seen: list[Life], task: Rul, paper: bool
) -> tuple[How, dict[str, str]]:
    """Choose the signals and their scaling. Also, the reason for each column that is dropped."""
    fleet, conventions = source.training, source.conventions
    low, high = scaling.find_ranges(fleet, seen)
    dropped = dict(conventions.dropped)
    if task.signals:
        named = {*map(name_of, (*task.signals, *(task.conditions or ())))}
        columns = {name: conventions.categories.get(name, [name])[0] for name in fleet.names}
        if unknown := sorted(named - {*columns.values()}):
            raise UserError(f"{source.title} has no column {unknown[0]} (rul.signals)")
        dropped |= {name: "not named" for name in fleet.names if columns[name] not in named}
    elif conventions.screened:
        dropped |= screen(fleet, conventions.categories)
    dropped |= {
        name: "constant" for name, varies in zip(fleet.names, high > low, strict=True) if not varies
    }
    if not (kept := [number for number, name in enumerate(fleet.names) if name not in dropped]):
        raise UserError(
            f"{source.title}: every signal is constant, or is a label, an id or a counter"
        )
    names = [fleet.names[number] for number in kept]
    sample = fleet.signals[scaling.sample_rows(seen)][:, kept]
    how = {
        "task": "rul",
        "unit": conventions.unit,
        "time": conventions.time,
        "dated": conventions.dated,
        "ageIsTime": conventions.age_is_time,
        "columns": conventions.columns,
        "signals": names,
        "categories": {
            name: conventions.categories[name] for name in names if name in conventions.categories
        },
    }
    return how | scaling.fit_scaling(sample, low[kept], high[kept], by_range=paper), dropped


def _find_regimes(source: FleetSource, task: Rul, how: How, sample: Array) -> How | None:
    wanted = (
        source.conventions.conditions
        if task.conditions is None
        else [*map(name_of, task.conditions)]
    )
    origins = [how["categories"].get(name, [name])[0] for name in how["signals"]]
    if not source.conventions.screened and (
        unknown := sorted({*wanted} - {*source.training.names})
    ):
        raise UserError(f"{source.title} has no column {unknown[0]} (rul.conditions)")
    return scaling.fit_regimes(sample, [i for i, origin in enumerate(origins) if origin in wanted])


def _arrays(fleet: Fleet, windows: split.LabelledRows) -> dict[str, Array]:
    return vars(windows) | {
        "age": np.concatenate([fleet.age(life) for life in fleet.lives], dtype=np.float32),
        "starts": np.array([life.rows.start for life in fleet.lives]),
    }


def _test_dataset(test: Fleet, how: How, stride: int | None, title: str) -> Dataset:
    """It keeps raw readings, so that the test takes the way that `searchrun predict` takes."""
    windows = split.label_windows(test, stride, how["cap"])
    if not len(windows.last):
        raise UserError(f"{title}: no test unit has a labelled window; lower rul.stride")
    arrays = {"readings": test.select(how["signals"], title), **_arrays(test, windows)}
    return Dataset(arrays, {"units": [life.unit for life in test.lives]})


def _count(lives: Iterable[Life]) -> str:
    lives = list(lives)
    endings, units = Counter(life.ending for life in lives), len({life.unit for life in lives})
    words = {"failure": "failed", "replacement": "replaced"}
    listed = ", ".join(
        f"{count} {words.get(ending, ending)}" for ending, count in sorted(endings.items())
    )
    return f"{units} units with {len(lives)} lives ({listed})"


def _list(lives: Iterable[Life]) -> str:
    return ", ".join(
        f"{life.unit} ({life.ending} at age {life.end - life.born:.4g})" for life in lives
    )


def _describe_validation(
    fleet: Fleet, windows: split.LabelledRows, folds: Array, paper: bool
) -> str:
    if paper:
        return (
            f"{(folds == 0).sum():,} windows shuffled as in the paper, sharing units with training"
        )
    if folds.max():
        return f"{folds.max() + 1} folds of whole units"
    return _count(fleet.lives[number] for number in np.unique(windows.lives[folds == 0]))


def _describe_lengths(fleet: Fleet) -> str:
    rows = [life.rows.stop - life.rows.start for life in fleet.lives]
    return f"{min(rows):,} to {max(rows):,} rows a life, {np.median(rows):,.0f} in the median"


def _describe_test(test: Fleet | None, tested: Dataset | None) -> str:
    if not (test and tested):
        return "none"
    units = ", ".join(dict.fromkeys(life.unit for life in test.lives))
    return f"{len(tested.arrays['last']):,} windows of the units {units}"


def _describe_cap(cap: float | None, labels: Array, dated: bool) -> str:
    if not cap:
        return "none"
    capped = np.mean(labels >= np.float32(cap))
    return f"{cap:g}{' days' * dated}, which {capped:.0%} of the labels reach"
