"""The ways to judge candidates, a file each, behind the interface of `base.Strategy`."""

from searchrun.api.records import Plan
from searchrun.api.tasks.base import StrategyName
from searchrun.search.strategies.adaptive import Adaptive
from searchrun.search.strategies.base import Strategy
from searchrun.search.strategies.extrapolated import Extrapolated
from searchrun.search.strategies.full import Full
from searchrun.search.strategies.hybrid import Hybrid
from searchrun.search.strategies.score import Score
from searchrun.search.strategies.truncated import Truncated

_STRATEGIES: dict[StrategyName, type[Strategy]] = {
    "adaptive": Adaptive,
    "extrapolated": Extrapolated,
    "full": Full,
    "hybrid": Hybrid,
    "score": Score,
    "truncated": Truncated,
}


def strategy_of(plan: Plan) -> Strategy:
    spec = plan.spec
    strategy = _STRATEGIES[spec.strategy](plan)
    if not plan.staggered:
        return strategy
    from searchrun.search.strategies.staggered import Staggered  # SciPy is slow to import

    return Staggered(plan, fixed=None if spec.strategy == "adaptive" else strategy)
