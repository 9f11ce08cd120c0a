"""Charts as SVG images. As images they can hold no live script, whatever their labels say."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pygal
from pygal.style import Style

BLUE, ORANGE, GREEN, PURPLE, GREY, PALE = (
    "#1f5fbf",
    "#d9730d",
    "#2a8c5a",
    "#8e5bb5",
    "#6b7482",
    "#b9c2cf",
)


@dataclass(frozen=True)
class Trace:
    name: str | None
    """For the legend. Without one it is left out there."""
    points: Sequence[tuple[float, float]]
    colour: str = BLUE
    form: Literal["dots", "line", "both", "dashes"] = "both"


@dataclass(frozen=True)
class Figure:
    title: str
    note: str
    image: str | None


def diagonal(values: Sequence[float]) -> Trace:
    return Trace(None, [(end, end) for end in (min(values), max(values))], GREY, "dashes")


def plot(
    x_title: str,
    y_title: str,
    traces: Sequence[Trace],
    log_x: bool = False,
    x_label: Callable[[float], str] | None = None,
) -> str | None:
    """A data URI; None if there is nothing to draw."""
    drawn = sorted(
        (trace for trace in traces if trace.points), key=lambda trace: trace.name is None
    )
    if not drawn:
        return None
    chart = pygal.XY(
        x_title=x_title, y_title=y_title, **_options([trace.colour for trace in drawn])
    )
    chart.show_legend = any(trace.name for trace in drawn)
    chart.margin_bottom = 36 if chart.show_legend else 12
    xs = [x for trace in drawn for x, _ in trace.points]
    if log_x:
        ticks = _round_numbers(min(xs) / 2, 2 * max(xs))
        chart.x_labels = [{"value": math.log10(tick), "label": f"{tick:,}"} for tick in ticks]
    elif x_label:
        places = sorted({round(min(xs) + (max(xs) - min(xs)) * i / 4) for i in range(5)})
        chart.x_labels = [{"value": place, "label": x_label(place)} for place in places]
    chart.xrange = _padded([math.log10(x) for x in xs] if log_x else xs)
    chart.range = _padded([y for trace in drawn for _, y in trace.points])
    for trace in drawn:
        chart.add(
            trace.name,
            [(math.log10(x) if log_x else x, y) for x, y in trace.points],
            stroke=trace.form != "dots",
            show_dots=trace.form in ("dots", "both"),
            dots_size=2.5 if trace.form == "dots" else 4,
            stroke_style={"width": 1.6} | ({"dasharray": "5, 4"} if trace.form == "dashes" else {}),
        )
    return str(chart.render_data_uri())


def bars(x_title: str, values: Mapping[str, float]) -> str | None:
    if not values:
        return None
    chart = pygal.HorizontalBar(x_title=x_title, show_legend=False, **_options([BLUE]))
    chart.x_labels = list(values)[::-1]
    chart.add(None, list(values.values())[::-1])
    return str(chart.render_data_uri())


def _round_numbers(low: float, high: float) -> list[int]:
    """At most eight of 1, 2, 5, 10, 20 and so on."""
    numbers = [digit * 10**power for power in range(10) for digit in (1, 2, 5)]
    between = [number for number in numbers if low < number < high]
    return between[:: len(between) // 8 + 1]


def _padded(values: Sequence[float]) -> tuple[float, float]:
    """An axis needs a length, also where all values are as good as equal."""
    low, high = min(values), max(values)
    margin = max(0.03 * (high - low), 1e-4 * abs(high), 1e-12) if low or high else 1
    return low - margin, high + margin


def _options(colours: Sequence[str]) -> dict[str, Any]:
    style = Style(
        colors=colours,
        background="white",
        plot_background="white",
        foreground="#444b57",
        foreground_strong="#444b57",
        guide_stroke_color="#e3e7ed",
        major_guide_stroke_color="#e3e7ed",
        guide_stroke_dasharray="none",
        major_guide_stroke_dasharray="none",
        font_family="system-ui, sans-serif",
        opacity=0.9,
        stroke_opacity=1,
        dot_opacity=0.85,
        **dict.fromkeys(
            ("label_font_size", "major_label_font_size", "title_font_size", "legend_font_size"), 12
        ),
    )
    return {
        "style": style,
        "width": 560,
        "height": 360,
        "js": [],
        "margin_right": 36,
        "legend_at_bottom": True,
        "legend_at_bottom_columns": 3,
        "truncate_legend": -1,
        "truncate_label": -1,
        "max_scale": 7,
        "value_formatter": "{:.6g}".format,
        "x_value_formatter": "{:.6g}".format,
    }
