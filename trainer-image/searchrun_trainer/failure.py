"""How a request's handler says that its attempt failed."""

from searchrun.api.work import Problem


class AttemptError(Exception):
    def __init__(self, reason: str, message: str) -> None:
        self.problem = Problem(reason=reason, message=message)
        super().__init__(str(self.problem))
