"""Starting servers, and waiting for them."""

import socket
import subprocess
import time


class Processes:
    """Servers that log into one folder, and are all stopped on leaving the block."""

    def __init__(self, folder):
        self.folder = folder
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._started):
            process.kill()
            process.wait()

    def start(self, name, *command, env=None, **flags):
        arguments = [
            *map(str, command),
            *(f"--{k.replace('_', '-')}={v}" for k, v in flags.items()),
        ]
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(arguments, stdout=log, stderr=log, env=env, cwd=self.folder)
        self._started.append(process)
        return process


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(check, timeout=90, tolerate=(), pause=0.2):
    """The first truthy answer of `check`."""
    deadline, last = time.monotonic() + timeout, None
    while time.monotonic() < deadline:
        try:
            if last := check():
                return last
        except tolerate as error:
            last = error
        time.sleep(pause)
    raise TimeoutError(f"still {last!r} after {timeout} s")
