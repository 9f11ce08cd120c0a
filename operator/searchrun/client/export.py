"""Choosing a model from a finished run, and fetching its files."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.objectives import Point
from searchrun.api.records import RunRecords, Trial
from searchrun.api.results import Finished
from searchrun.api.status import FrontMember
from searchrun.report.verdict import better_baseline
from searchrun.search.front import measured_front
from searchrun.store.base import LostError, Store
from searchrun.store.tree import Listing, get_tree

_PICKS = ("best", "knee", "smallest", "network")


@dataclass(frozen=True)
class Export:
    name: str
    files: list[Path]
    advice: str | None = None
    """Says so if a baseline is better."""
    left_out: tuple[str, ...] = ()
    """What a custom trainer wrote that could not be kept, each with the reason."""


def export_model(records: RunRecords, store: Store, out: Path, pick: str) -> Export:
    status, finished = records.status, records.finished
    if not finished:
        raise UserError(
            f"run {records.name} is {status.phase.lower()}; only a finished run has models"
        )
    if pick in finished.baselines:
        return _export(pick, store, finished.baselines[pick].folder, out)
    if not (name := _choose(records, finished, pick)):
        picks = ", ".join([*_PICKS, *finished.baselines, *finished.models])
        raise UserError(f"run {records.name} has no model {pick}; pick one of {picks}")
    beaten = better_baseline(status, _validation_errors(records, finished)[name])
    advice = f"{beaten.sentence} To export it, add --pick {beaten.name}." if beaten else None
    return replace(_export(name, store, finished.exported(name).folder, out), advice=advice)


def check_unused(out: Path) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise UserError(f"{out} exists and is not an empty folder; name a new one")


def fetch_folder(store: Store, prefix: str, out: Path) -> Listing:
    """`out` gets every file, or none."""
    check_unused(out)
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".fetching-", dir=out) as fetched:
            listing = get_tree(store, prefix, Path(fetched))
            for path in list(Path(fetched).iterdir()):
                path.rename(out / path.name)
    except BaseException:
        if is_new:
            shutil.rmtree(out)
        raise
    return listing


def _export(name: str, store: Store, prefix: str, out: Path) -> Export:
    try:
        listing = fetch_folder(store, prefix, out)
    except LostError as error:
        raise UserError(str(error)) from None
    files = [out / entry.name for entry in listing.entries if entry.kind != "folder"]
    return Export(name, files, left_out=tuple(map(str, listing.left_out)))


def _choose(records: RunRecords, finished: Finished, pick: str) -> str | None:
    front = records.status.front
    if pick == "best":
        return front[-1].id
    if pick == "smallest":  # a custom trainer's have no size, so there it is the other end
        size = records.plan.spec.search.size_name
        return min(front, key=lambda member: member.counts.get(size, 0)).id
    if pick == "knee":
        return _knee(records).id
    if pick == "network":
        return measured_front(records.plan, _exported_trials(records, finished))[0].id
    named = [name for name in finished.models if name.startswith(pick)]
    return named[0] if len(named) == 1 else None


def _exported_trials(records: RunRecords, finished: Finished) -> list[Trial]:
    return [t for t in records.trials if t.mode == "full" and t.id in finished.models]


def _validation_errors(records: RunRecords, finished: Finished) -> dict[str, float]:
    errors = {trial.id: trial.curve[-1] for trial in _exported_trials(records, finished)}
    errors |= {each.id: each.validation_error for each in finished.ensembles}
    return errors | {each.id: each.validation_error for each in records.status.front}


def _knee(records: RunRecords) -> FrontMember:
    """The member with the least sum of objectives, each scaled to the front's range of it, and
    counts such as size taken by their logarithms. Of equals, the more accurate."""
    plan = records.plan
    front = records.status.front[::-1]
    full = {trial.id: trial for trial in records.trials if trial.mode == "full" and trial.curve}

    def point(member: FrontMember) -> Point:
        if plan.ensemble_size:
            return member.validation_error, member.counts[plan.spec.search.size_name]
        return plan.point(full[member.id])

    points = np.array(list(map(point, front)))
    for column, objective in enumerate(plan.objectives):
        if objective.name in plan.spec.task.counted:
            points[:, column] = np.log(points[:, column])
    ranges = np.ptp(points, axis=0)
    scaled = (points - points.min(axis=0)) / np.where(ranges > 0, ranges, 1)
    return front[int(scaled.sum(axis=1).argmin())]
