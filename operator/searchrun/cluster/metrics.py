"""The operator's Prometheus metrics."""

from collections.abc import Iterator

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from searchrun.api.status import Status
from searchrun.engine.ledger import RunKey

RECONCILE_SECONDS = Histogram("searchrun_reconcile_seconds", "Time of one pass over one run")
RECONCILE_ERRORS = Counter("searchrun_reconcile_errors", "Passes that ended in an error")
LEADER = Gauge("searchrun_leader", "1 while this operator holds the Lease")

_statuses: dict[RunKey, tuple[str, Status]] = {}


def report(namespace: str, run: RunKey, status: Status) -> None:
    _statuses[run] = namespace, status.replace(front=())


def forget(run: RunKey) -> None:
    _statuses.pop(run, None)


class _Runs(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(
                f"searchrun_{name}", meaning, labels=["namespace", "run", *labels]
            )

        info = gauge("info", "1, with the run's phase and reason", "phase", "reason")
        trials = gauge("trials", "Trials by state", "state")
        volume = gauge("hypervolume", "status.hypervolume")
        seconds = gauge("trainer_seconds", "Time spent in trials")
        for run, (namespace, status) in _statuses.copy().items():
            labels = [namespace, run.name]
            info.add_metric([*labels, status.phase, (status.reason or "").partition(":")[0]], 1)
            for state, count in status.trials or ():
                trials.add_metric([*labels, state], count)
            if status.hypervolume is not None:
                volume.add_metric(labels, status.hypervolume)
            if status.cost:
                seconds.add_metric(labels, status.cost.trainer_seconds)
        yield from (info, trials, volume, seconds)


REGISTRY.register(_Runs())
