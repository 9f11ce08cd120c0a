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
_ONLY_IN_EVENTS = ("FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")
_LONG_INIT = timedelta(minutes=1)
_SETTLING = timedelta(seconds=3)  # until then a Job is just starting, and not worth asking about
_QUEUED = Problem(reason="Queued", message="a Job is suspended, waiting for its queue to admit it")


def has_finished(job: Object) -> bool:
    """In the Job controller's eyes."""
    return bool(_true_conditions(job).keys() & {"Complete", "Failed"})


def _true_conditions(subject: Object) -> dict[str, Object]:
    conditions = subject.get("status", {}).get("conditions", ())
    return {each["type"]: each for each in conditions if each["status"] == "True"}


def observe_job(kube: Kube, job: Object) -> Job:
    outputs = tuple(job["metadata"]["annotations"][OUTPUTS_ANNOTATION].split())
    status = job.get("status", {})
    conditions = _true_conditions(job)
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
        return _observe_pod(kube, outputs, pod)
    refusals = kube.find("events", fieldSelector=f"involvedObject.uid={uid},reason=FailedCreate")
    return Job(outputs, problem=_problem(refusals[0]) if refusals else None)


def _observe_pod(kube: Kube, outputs: tuple[str, ...], pod: Object) -> Job:
    """One that is not ready. The trainer's state counts, whatever is injected beside it."""
    if is_held_by_a_sidecar(pod):
        state = _container_state(pod)
        return Job(outputs, ended=True, problem=explain_failure(pod) if state else None)
    if "running" in _states(pod, "containerStatuses").get("trainer", {}):
        return Job(outputs, working=True)
    if problem := explain_wait(pod):
        return Job(outputs, problem=problem)
    if pod["status"].get("phase") != "Pending":
        return Job(outputs)
    events = kube.find("events", fieldSelector=f"involvedObject.uid={pod['metadata']['uid']}")
    return Job(outputs, problem=explain_by_events(events))


def is_held_by_a_sidecar(pod: Object) -> bool:
    """Whether the trainer has ended by itself, and another container keeps the Pod from ending."""
    if "deletionTimestamp" in pod["metadata"] or "DisruptionTarget" in _true_conditions(pod):
        return False
    states = _states(pod, "containerStatuses")
    trainer = states.pop("trainer", {})
    return "terminated" in trainer and any("terminated" not in state for state in states.values())


def explain_by_events(events: list[Object]) -> Problem | None:
    """The kubelet tells of these nowhere else."""
    stuck = [event for event in events if event.get("reason") in _ONLY_IN_EVENTS]
    latest = max(stuck, key=lambda event: event.get("lastTimestamp") or "", default=None)
    return _problem(latest) if latest else None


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
    initial = _states(pod, "initContainerStatuses")
    for state in (*initial.values(), _container_state(pod)):
        if (waiting := state.get("waiting")) and waiting.get("reason") not in _STARTING:
            return _problem(waiting)
    for name, state in initial.items():
        since = state.get("running", {}).get("startedAt")
        is_slow = since and datetime.now(UTC) - datetime.fromisoformat(since) > _LONG_INIT
        if is_slow and not _is_native_sidecar(pod, name):
            return Problem(reason="Initializing", message=f"init container {name} has not ended")
    for condition in pod["status"].get("conditions", ()):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False"):
            return _problem(condition)
    return None


def _is_native_sidecar(pod: Object, name: str) -> bool:
    containers = pod.get("spec", {}).get("initContainers", ())
    return any(each["name"] == name and each.get("restartPolicy") for each in containers)


def _states(pod: Object, kind: str) -> dict[str, Object]:
    return {entry["name"]: entry["state"] for entry in pod["status"].get(kind, ())}


def _container_state(pod: Object) -> Object:
    """The trainer's, unless the launcher before it has not got through. Empty after success."""
    states = _states(pod, "initContainerStatuses") | _states(pod, "containerStatuses")
    ours = [states[name] for name in ("launcher", "trainer") if name in states]
    return next((s for s in ours if s.get("terminated", {}).get("exitCode") != 0), {})


def _problem(source: Object) -> Problem:
    reason = "".join(filter(str.isalpha, source.get("reason", ""))) or "Unknown"
    return Problem(reason=reason[:64], message=source.get("message", ""))
