"""Writes a run's status when it has changed, and announces the change in Events."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime

from searchrun.api.base import digest
from searchrun.api.resource import PLURAL
from searchrun.api.status import Status
from searchrun.cluster.kube import Kube, Object
from searchrun.engine.conditions import with_conditions

logger = logging.getLogger(__name__)


def write_status(kube: Kube, resource: Object, previous: Status, status: Status) -> None:
    metadata, now = resource["metadata"], datetime.now(UTC)
    status = with_conditions(status, previous, now)
    status = status.replace(observed_generation=metadata["generation"])
    if status == previous:
        return
    kube.replace(f"{PLURAL}/{metadata['name']}/status", resource | {"status": status.to_dict()})
    subject = {key: resource[key] for key in ("apiVersion", "kind")}
    subject |= {key: metadata[key] for key in ("name", "namespace", "uid")}
    for kind, reason, message in _news(previous, status):
        logger.info("%s/%s: %s: %s", kube.namespace, metadata["name"], reason, message)
        # Named by its content, so that a reason which comes and goes is announced once.
        name = digest(metadata["uid"], metadata["generation"], reason, message)
        event = {
            "metadata": {"name": f"{metadata['name']}.{name}"},
            "involvedObject": subject,
            "source": {"component": "searchrun"},
            "type": kind,
            "reason": reason,
            "message": message,
        }
        stamps = dict.fromkeys(("firstTimestamp", "lastTimestamp"), f"{now:%Y-%m-%dT%H:%M:%SZ}")
        kube.create("events", event | stamps)


def _news(old: Status, new: Status) -> Iterator[tuple[str, str, str]]:
    if new.data and not old.data:
        yield "Normal", "Prepared", new.data
    if new.progress and new.progress != old.progress and new.phase == "Searching":
        progress = new.progress
        yield "Normal", "Generation", f"generation {progress.generation} of {progress.generations}"
    if new.trials and new.trials.failed > (old.trials.failed if old.trials else 0):
        yield "Warning", "TrialFailed", f"{new.trials.failed} so far; `searchrun trials` says why"
    if new.phase != old.phase and new.phase == "Finishing":
        yield "Normal", "Finishing", "training the front in full, then testing and exporting it"
    if new.phase != old.phase and new.phase == "Succeeded":
        yield "Normal", "Succeeded", f"models on the front: {len(new.front)}"
    if (new.phase == "Suspended") != (old.phase == "Suspended"):
        yield "Normal", "Suspended" if new.phase == "Suspended" else "Resumed", "by spec.suspend"
    for damage in set(new.repaired) - set(old.repaired):
        yield "Warning", "Repaired", f"{damage}; it is made again"
    if new.reason and new.reason != old.reason:
        reason, _, message = new.reason.partition(": ")
        yield "Normal" if new.phase == "Succeeded" else "Warning", reason, message
