"""Fills the page's template. Whatever came from a user is escaped there."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from searchrun.api.base import rounded
from searchrun.api.records import RunRecords
from searchrun.api.status import Status
from searchrun.report.verdict import better_baseline, describe_ensemble
from searchrun.search.axes import axis_of
from searchrun.search.gray import width
from searchrun.store.base import Store

_MOST_ROWS = 30


def render_report(records: RunRecords) -> str:
    from searchrun.report.figures import draw_figures  # slow to import, and seldom needed

    status = records.status
    cells = {name: axis_of(domain).cells for name, domain in records.plan.space.items()}
    beaten = status.best and better_baseline(status, status.best.validation_error)
    listed = (status.best and status.best.objectives) or {}
    vectors = [(n, g.probabilities) for n, g in enumerate(records.generations) if g.probabilities]
    return _template().render(
        records=records,
        status=status,
        metric=records.plan.spec.task.metric_title,
        is_error=records.plan.spec.task.metric_is_error,
        further=[name for name in listed if name != status.metric],
        genes=[name for name, count in cells.items() if count > 1],
        warning=beaten and beaten.sentence,
        exported=records.finished and status.best and records.finished.exported(status.best.id),
        figures=draw_figures(records),
        bits={name: width(count) for name, count in cells.items() if count > 1},
        vectors=vectors[:: len(vectors) // _MOST_ROWS + 1],
    )


def publish_report(records: RunRecords, store: Store, prefix: str, retries: int) -> Status:
    """The run's status, with the address of its report."""
    version = f"{len(records.generations) - 1:04}" + (f"-{retries}" if retries else "")
    key = f"{prefix}/report-{version}.html"
    if not store.has(key):
        store.put(key, render_report(records).encode())
    return records.status.replace(report=store.uri(key))


@cache
def _template() -> Template:
    loader = PackageLoader("searchrun.report", "")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = lambda value: "" if value is None else f"{rounded(value, 4):,g}"
    environment.filters["percent"] = lambda share: "" if share is None else f"{share:.0%}"
    environment.filters["ensemble"] = describe_ensemble
    return environment.get_template("page.html.jinja")
