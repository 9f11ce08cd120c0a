"""What every need has: a request to make, and a way to adopt its result."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from searchrun.api.problems import Problem
from searchrun.api.requests import Request
from searchrun.api.results import Result
from searchrun.engine.ledger import Ledger

NO_RESULT = Problem(reason="NoResult", message="the trainer ended without a usable result")


@dataclass
class Need(ABC):
    ledger: Ledger
    turn: int = field(default=0, kw_only=True)
    """Those with an earlier one get their Jobs first."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def request(self) -> Request:
        """The next attempt."""

    @abstractmethod
    def adopt(self, result: Result) -> bool:
        """Record the result, if it is an answer to this need."""

    def objection(self, result: Result) -> Problem:
        """Why a result was not adopted."""
        return result.outcome if isinstance(result.outcome, Problem) else NO_RESULT

    def lost_inputs(self) -> list["Need"]:
        """What has to be made again first, once the trainer has missed something."""
        return []

    def reuse(self) -> bool:
        """Adopt a result that some other attempt left in the store, if there is one."""
        return False

    def give_up(self, problem: Problem) -> bool:
        """Record that there will be no answer, if the run can go on without one."""
        return False

    @property
    def cost(self) -> float:
        """Modelled seconds on one core."""
        return 0.0

    @property
    def attempt(self) -> int:
        return len(self.ledger.failures(self.name))

    @property
    def home(self) -> str:
        """The folder of all attempts."""
        return f"{self.ledger.run.prefix}/{self.name}"

    @property
    def output(self) -> str:
        return f"{self.home}/{self.attempt}"
