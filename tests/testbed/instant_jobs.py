"""Plays the Job controller, the kubelet and the trainer at once, where none of them runs."""

import json
import queue
import threading
import time
from collections import Counter

import urllib3

from searchrun.api.requests import Assignment
from searchrun.api.results import Result
from searchrun.cluster.jobs import COLLECTED_LABEL
from searchrun.cluster.kube import KubeError
from searchrun.store.base import StoreError
from tests.instant import answer

CONTROLLERS = "garbagecollector,serviceaccount,ttl-after-finished"
_OUTAGES = (KubeError, StoreError, urllib3.exceptions.HTTPError, ValueError)


class InstantJobs:
    """Use `end_all`, or enter it to have each Job ended as it appears, while `gate` is set."""

    def __init__(self, kube, store):
        self.kube, self.store = kube, store
        self.trained = Counter()
        self.gate = threading.Event()
        self.gate.set()
        self._stopped = False
        self._waiting = queue.SimpleQueue()
        self._ended_uids = set()

    def unfinished(self):
        jobs = self.kube.find("jobs", labelSelector=f"!{COLLECTED_LABEL}")
        return [job for job in jobs if not job["status"].get("succeeded")]

    def end_all(self):
        for job in self.unfinished():
            self.end(job)

    def write_results(self, job):
        text = job["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"]
        assignment = Assignment.model_validate_json(text)
        for request in assignment.requests:
            outcome = answer(request)
            if request.kind == "prepare":  # as if on data of its own, so that it reuses nothing
                outcome = outcome.replace(data=assignment.run)
            result = Result(run=assignment.run, seconds=2, outcome=outcome)
            self.store.write(request.result_key, result)
        return assignment

    def end(self, job):
        assignment = self.write_results(job)
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        met = [
            {"type": kind, "status": "True", "lastTransitionTime": now}
            for kind in ("SuccessCriteriaMet", "Complete")
        ]
        status = {"succeeded": 1, "startTime": now, "completionTime": now, "conditions": met}
        self.kube.patch(f"jobs/{job['metadata']['name']}/status", {"status": status})
        self._ended_uids.add(job["metadata"]["uid"])
        self.trained.update(
            (assignment.run, json.dumps(request.genes, sort_keys=True), request.epochs)
            for request in assignment.requests
            if request.kind == "trial"
        )

    def appeared(self, job):
        self._waiting.put(job)

    def __enter__(self):
        for target in (self._listen, self._serve):
            threading.Thread(target=target, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped = True

    def _listen(self):
        """Each watch is short, and begins with all the Jobs that there are. So none is missed when
        the API server restarts, or leaves a watch hanging."""
        seen = set()
        while not self._stopped:
            try:
                for event in map(json.loads, self._watch()):
                    job = event["object"]
                    if event["type"] == "ADDED" and job["metadata"]["uid"] not in seen:
                        seen.add(job["metadata"]["uid"])
                        if not (self._stopped or job["status"].get("succeeded")):
                            self.appeared(job)
            except _OUTAGES:
                time.sleep(0.5)

    def _serve(self):
        while (job := self._waiting.get()) and self.gate.wait() and not self._stopped:
            try:
                if self._is_unfinished(job):
                    self.end(job)
            except _OUTAGES:
                time.sleep(0.5)
                self._waiting.put(job)

    def _is_unfinished(self, job):
        """A test may have ended it meanwhile."""
        return job["metadata"]["uid"] not in self._ended_uids

    def _watch(self):
        request = self.kube.api.param_serialize(
            "GET",
            f"/apis/batch/v1/namespaces/{self.kube.namespace}/jobs",
            query_params=[
                ("watch", "true"),
                ("timeoutSeconds", "2"),
                ("labelSelector", f"!{COLLECTED_LABEL}"),
            ],
            header_params={},
            auth_settings=["BearerToken"],
        )
        response = self.kube.api.call_api(*request, _request_timeout=5).response
        if response.status != 200:
            raise KubeError(response.reason)
        return response
