"""A program, and all that it starts."""

import ctypes
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_LOOK_SECONDS = 0.02


class ProcessTree:
    """This process adopts the orphans, so not even a daemon gets away. It has no other children."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._program = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=2
        )

    def wait(self, seconds: float) -> int | None:
        """The program's exit code, once it has one."""
        with suppress(subprocess.TimeoutExpired):
            self._program.wait(seconds)
        return self._program.returncode

    def end(self, grace: float) -> bool:
        """Whether all ended within `grace` seconds, and one of them by its own exit.

        Each gets SIGTERM once its parent has gone. So a script's loader processes serve it while
        it saves, and a shell that dies at once does not keep the signal from the script.
        """
        deadline = time.monotonic() + grace
        asked: set[psutil.Process] = set()
        exited, killed = False, False
        while children := psutil.Process().children():
            for child in children:
                if time.monotonic() > deadline:
                    child.kill()
                    killed = True
                elif child not in asked:
                    child.terminate()
            asked.update(children)
            ended, _ = psutil.wait_procs(children, _LOOK_SECONDS)
            exited |= any(getattr(child, "returncode", -1) >= 0 for child in ended)
        self._program.poll()
        return exited and not killed
