import pytest

from searchrun.cluster.diagnosis import explain_failure, explain_wait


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
