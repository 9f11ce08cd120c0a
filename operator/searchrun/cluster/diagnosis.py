"""What a Job is doing, and why it waits or failed.

A Pod that cannot be pulled, configured or scheduled never fails its Job, and a quota leaves no
Pod at all, so the reasons come from Pods and Events.
"""

from datetime import UTC, datetime, timedelta

from searchrun.api.environment import EXIT_STORE_UNAVAILABLE
from searchrun.api.problems import CRASHED, OUT_OF_MEMORY, STORE_UNAVAILABLE, Problem
from searchrun.cluster.jobs import OUTPUTS_ANNOTATION
from searchrun.cluster.kube import Kube, Object
from searchrun.engine.jobs import Job

_STARTING = ("ContainerCreating", "PodInitializing")
_SETTLING = timedelta(seconds=3)  # until then a Job is just starting, and not worth asking about
_QUEUED = Problem(reason="Queued", message="a Job is suspended, waiting for its queue to admit it")


def observe_job(kube: Kube, job: Object) -> Job:
    outputs = tuple(job["metadata"]["annotations"][OUTPUTS_ANNOTATION].split())
    status = job.get("status", {})
    conditions = {c["type"]: c for c in status.get("conditions", ()) if c["status"] == "True"}
    if "Complete" in conditions:
        return Job(outputs, ended=True)
    if "Failed" not in conditions:
        if job["spec"].get("suspend"):
            return Job(outputs, problem=_QUEUED)
        if status.get("ready"):
            return Job(outputs, working=True)
        created = datetime.fromisoformat(job["metadata"]["creationTimestamp"])
        if datetime.now(UTC) - created < _SETTLING:
            return Job(outputs)

    uid = job["metadata"]["uid"]
    pods = kube.find("pods", labelSelector=f"batch.kubernetes.io/controller-uid={uid}")
    pod = max(pods, key=lambda pod: pod["metadata"]["creationTimestamp"], default=None)
    if failure := conditions.get("Failed"):
        problem = explain_failure(pod) if pod else None
        return Job(outputs, True, problem or _problem(failure))
    if pod:
        return Job(outputs, problem=explain_wait(pod))
    refusals = kube.find("events", fieldSelector=f"involvedObject.uid={uid},reason=FailedCreate")
    return Job(outputs, problem=_problem(refusals[0]) if refusals else None)


def explain_failure(pod: Object) -> Problem | None:
    ended = _container_state(pod).get("terminated")
    if not ended:
        return _problem(pod["status"]) if "reason" in pod["status"] else None
    log = ended.get("message", "")
    last_line = log.strip().rpartition("\n")[2]
    if ended.get("reason") == "OOMKilled":
        message = "the trainer needs more; raise execution.podTemplate.resources.limits.memory"
        return Problem(reason=OUT_OF_MEMORY, message=message, log=log)
    if ended["exitCode"] == EXIT_STORE_UNAVAILABLE:
        return Problem(reason=STORE_UNAVAILABLE, message=last_line)
    return Problem(reason=CRASHED, message=f"exit code {ended['exitCode']}. {last_line}", log=log)


def explain_wait(pod: Object) -> Problem | None:
    waiting = _container_state(pod).get("waiting")
    if waiting and waiting.get("reason") not in _STARTING:
        return _problem(waiting)
    for condition in pod["status"].get("conditions", ()):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False"):
            return _problem(condition)
    return None


def _container_state(pod: Object) -> Object:
    """The trainer's, unless the launcher before it has not got through."""
    status = pod["status"]
    containers = [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]
    states = [entry["state"] for entry in containers if entry["name"] in ("launcher", "trainer")]
    return next((s for s in states if s.get("terminated", {}).get("exitCode") != 0), {})


def _problem(source: Object) -> Problem:
    reason = "".join(filter(str.isalpha, source.get("reason", ""))) or "Unknown"
    return Problem(reason=reason[:64], message=source.get("message", ""))
