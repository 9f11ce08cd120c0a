import pytest

from searchrun.cluster.diagnosis import explain_failure, explain_wait, observe_job
from searchrun.cluster.jobs import OUTPUTS_ANNOTATION


def pod(**state):
    return {"status": {"containerStatuses": [{"name": "trainer", "state": state}]}}


UNSCHEDULED = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "x"}


@pytest.mark.parametrize(
    ("stuck", "reason"),
    [
        (pod(waiting={"reason": "ImagePullBackOff", "message": "no"}), "ImagePullBackOff: no"),
        ({"status": {"conditions": [UNSCHEDULED]}}, "Unschedulable: x"),
        (pod(waiting={"reason": "ContainerCreating"}), "None"),
        (pod(running={}), "None"),
        ({"status": {}}, "None"),
    ],
)
def test_a_pod_that_cannot_start_says_why_and_one_that_is_starting_does_not(stuck, reason):
    assert str(explain_wait(stuck)) == reason


@pytest.mark.parametrize(
    ("dead", "reason"),
    [
        (pod(terminated={"reason": "OOMKilled", "exitCode": 137}), "OutOfMemory: the trainer"),
        (pod(terminated={"exitCode": 1, "message": "a\nKeyError\n"}), "Crashed: exit code 1. KeyE"),
        ({"status": {"reason": "Evicted", "message": "disk"}}, "Evicted: disk"),
    ],
)
def test_a_dead_pod_says_why(dead, reason):
    assert str(explain_failure(dead)).startswith(reason)


class OnePod:
    def __init__(self, pod, events=()):
        self._found = {"pods": [pod], "events": list(events)}

    def find(self, plural, **selectors):
        return self._found[plural]


def observed(containers, initial=(), events=(), metadata=(), **status):
    """A Job that is not ready, with one Pod."""

    def statuses(states):
        return [{"name": name, "state": state} for name, state in dict(states).items()]

    own = {"uid": "1", "creationTimestamp": "2020-01-01T00:00:00Z"}
    status |= {
        "containerStatuses": statuses(containers),
        "initContainerStatuses": statuses(initial),
    }
    job = {"metadata": own | {"annotations": {OUTPUTS_ANNOTATION: "out"}}, "spec": {}}
    seen = observe_job(OnePod({"metadata": own | dict(metadata), "status": status}, events), job)
    return seen.ended, seen.working, seen.problem and seen.problem.reason


RUNNING = {"running": {"startedAt": "2020-01-01T00:00:00Z"}}
CREATING = {"waiting": {"reason": "ContainerCreating"}}


def exited(code):
    return {"terminated": {"exitCode": code}}


def test_a_job_has_ended_with_its_trainer_whatever_a_sidecar_does():
    assert observed({"proxy": RUNNING, "trainer": exited(0)}) == (True, False, None)
    assert observed({"proxy": RUNNING, "trainer": exited(1)}) == (True, False, "Crashed")
    assert observed({"proxy": CREATING, "trainer": RUNNING}) == (False, True, None)
    assert observed({"trainer": exited(0)}) == (False, False, None)


def test_an_eviction_beside_a_sidecar_is_no_failure():
    killed = {"proxy": RUNNING, "trainer": exited(137)}
    disrupted = [{"type": "DisruptionTarget", "status": "True"}]
    assert observed(killed, conditions=disrupted) == (False, False, None)
    assert observed(killed, metadata={"deletionTimestamp": "now"}) == (False, False, None)


@pytest.mark.parametrize("reason", ["FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"])
def test_what_the_kubelet_tells_only_in_events_is_the_reason(reason):
    events = [{"reason": "Scheduled"}, {"reason": reason, "message": "no"}]
    assert observed({"trainer": CREATING}, events=events, phase="Pending")[2] == reason


def test_an_injected_init_container_that_never_ends_is_named():
    waiting = {"trainer": {"waiting": {"reason": "PodInitializing"}}}
    assert observed(waiting, {"vault-agent-init": RUNNING})[2] == "Initializing"
    assert observed(waiting, {"mesh": {"waiting": {"reason": "ErrImagePull"}}})[2] == "ErrImagePull"
