"""Fills the page's template. Whatever came from a user is escaped there."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from searchrun.api.base import rounded
from searchrun.api.records import Story
from searchrun.api.status import Status
from searchrun.report.verdict import better_baseline
from searchrun.search.gray import width
from searchrun.store.base import Store

_MOST_ROWS = 30


def render_report(story: Story) -> str:
    from searchrun.report.figures import draw_figures  # slow to import, and seldom needed

    status, space = story.status, story.plan.space
    beaten = status.best and better_baseline(status, status.best)
    vectors = [(n, g.probabilities) for n, g in enumerate(story.generations) if g.probabilities]
    return _template().render(
        story=story,
        status=status,
        metric=status.metric if story.plan.spec.custom else str(status.metric).upper(),
        genes=[name for name, values in space.items() if len(values) > 1],
        warning=beaten and beaten[1],
        exported=story.finished and status.best and story.finished.models[status.best.id],
        figures=draw_figures(story),
        bits={name: width(len(values)) for name, values in space.items() if len(values) > 1},
        vectors=vectors[:: len(vectors) // _MOST_ROWS + 1],
    )


def publish_report(story: Story, store: Store, prefix: str) -> Status:
    """The story's status, with the address of its report."""
    if not store.has(key := f"{prefix}/report-{len(story.generations) - 1:04}.html"):
        store.put(key, render_report(story).encode())
    return story.status.replace(report=store.uri(key))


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
    return environment.get_template("page.html.jinja")
