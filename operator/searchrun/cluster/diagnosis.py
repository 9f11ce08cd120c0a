"""What a Job is doing, and why it waits or failed.

A Pod that cannot be pulled, configured or scheduled never fails its Job, and a quota leaves no
Pod at all, so the reasons come from Pods and Events.
"""

from searchrun.api.work import CRASHED, Problem
from searchrun.cluster.jobs import OUTPUTS_ANNOTATION
from searchrun.cluster.kube import Kube, Object
from searchrun.engine.step import Job

_STARTING = ("ContainerCreating", "PodInitializing")


def observe_job(kube: Kube, job: Object) -> Job:
    outputs = tuple(job["metadata"]["annotations"][OUTPUTS_ANNOTATION].split())
    status = job.get("status", {})
    conditions = {c["type"]: c for c in status.get("conditions", ()) if c["status"] == "True"}
    if "Complete" in conditions:
        return Job(outputs, ended=True)
    if status.get("ready") and "Failed" not in conditions:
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
    if ended.get("reason") == "OOMKilled":
        return Problem(reason="OutOfMemory", message="the trainer needs more execution.memory")
    last_line = ended.get("message", "").strip().rpartition("\n")[2]
    return Problem(reason=CRASHED, message=f"exit code {ended['exitCode']}. {last_line}")


def explain_wait(pod: Object) -> Problem | None:
    waiting = _container_state(pod).get("waiting")
    if waiting and waiting.get("reason") not in _STARTING:
        return _problem(waiting)
    for condition in pod["status"].get("conditions", ()):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False"):
            return _problem(condition)
    return None


def _container_state(pod: Object) -> Object:
    containers = pod["status"].get("containerStatuses", ())
    return next((entry["state"] for entry in containers if entry["name"] == "trainer"), {})


def _problem(source: Object) -> Problem:
    reason = "".join(filter(str.isalpha, source.get("reason", ""))) or "Unknown"
    return Problem(reason=reason[:64], message=source.get("message", ""))
