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
        for server in reversed(self._started):
            server.kill()

    def start(self, name, *command, env=None, **flags):
        arguments = [
            *map(str, command),
            *(f"--{k.replace('_', '-')}={v}" for k, v in flags.items()),
        ]
        self._started.append(server := Server(arguments, env, self.folder / f"{name}.log"))
        return server


class Server:
    def __init__(self, arguments, environment, log):
        self._arguments, self._environment, self._log = arguments, environment, log
        self.start()

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._arguments, stdout=log, stderr=log, env=self._environment, cwd=self._log.parent
            )

    def kill(self):
        self.process.kill()
        self.process.wait()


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
