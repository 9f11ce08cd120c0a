"""Why an attempt failed."""

import signal

from searchrun.api.problems import CRASHED, OUT_OF_MEMORY, Problem


class AttemptError(Exception):
    def __init__(self, reason: str, message: str) -> None:
        self.problem = Problem(reason=reason, message=message)
        super().__init__(str(self.problem))


def explain_death(code: int) -> Problem:
    if code == -signal.SIGKILL:
        message = "the trainer was killed, most likely for lack of memory; give it more"
        return Problem(reason=OUT_OF_MEMORY, message=message)
    how = signal.Signals(-code).name if code < 0 else f"exit code {code}"
    return Problem(reason=CRASHED, message=f"the trainer ended with {how}")
