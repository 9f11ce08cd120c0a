"""Plays the kubelet where there is no node: runs each trainer Pod as a process."""

import base64
import os
import subprocess
import sys
import threading


class Kubelet:
    def __init__(self, cluster):
        self._kube = cluster.kube
        self._folder = cluster.folder
        self._running = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._loop)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        for process in self._running.values():
            process.kill()
            process.wait()

    def _loop(self):
        while not self._stop.wait(0.2):
            for name, process in list(self._running.items()):
                if process.poll() is not None:
                    self._report(name, self._running.pop(name).returncode)
            for pod in self._kube.find("pods", fieldSelector="status.phase=Pending"):
                if pod["metadata"]["name"] not in self._running:
                    self._start(pod["metadata"]["name"], pod["spec"]["containers"][0])

    def _start(self, name, container):
        variables = {entry["name"]: self._value(entry) for entry in container["env"]}
        environment = os.environ | {k: value for k, value in variables.items() if value is not None}
        with (self._folder / f"{name}.log").open("wb") as log:
            command = [sys.executable, "-P", "-m", "searchrun_trainer"]
            self._running[name] = subprocess.Popen(command, env=environment, stderr=log)

    def _value(self, entry):
        if "value" in entry:
            return entry["value"]
        source = entry["valueFrom"]["secretKeyRef"]
        encoded = self._kube.get(f"secrets/{source['name']}")["data"].get(source["key"])
        return encoded and base64.b64decode(encoded).decode()

    def _report(self, name, code):
        container = {"name": "trainer", "state": {"terminated": {"exitCode": code}}}
        status = {"phase": "Failed" if code else "Succeeded", "containerStatuses": [container]}
        self._kube.patch(f"pods/{name}/status", {"status": status})
