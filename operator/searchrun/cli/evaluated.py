"""What `searchrun evaluate` prints."""

import json
from collections.abc import Iterator

from searchrun.api.evaluated import EvaluateAnswer, Evaluated
from searchrun.cli.display import print_rows


def print_evaluated(answer: EvaluateAnswer, output: str) -> None:
    if output == "json":
        print(json.dumps(answer.to_dict(), indent=2))
        return
    models = [answer, answer.other] if answer.other else [answer]
    print_rows(list(map(_row, models)))
    if answer.other:
        print(_verdict(answer, answer.other))
    for model in models:
        for line in _remarks(model):
            print(f"{model.model}: {line}")
    for line in answer.left_out:
        print(f"Left out: {line}")


def _row(model: Evaluated) -> dict[str, object]:
    return {
        "model": model.model,
        "values": model.count,
        model.metric: model.error,
        "95% interval": model.error_interval and "{:.4g} to {:.4g}".format(*model.error_interval),
        "on its card": model.earlier_error,
        "bias": model.bias,
        "in 90% interval": f"{model.coverage:.0%}",
        **model.scores,
    }


def _verdict(first: EvaluateAnswer, other: Evaluated) -> str:
    if not first.difference:
        return "There are too few units, or stretches of time, to tell the two apart."
    low, high = first.difference
    relation = (
        "better than" if high < 0 else "worse than" if low > 0 else "not clearly different from"
    )
    return (
        f"{first.model} is {relation} {other.model}: its {first.metric} differs by {low:.4g} to "
        f"{high:.4g} (paired 95% interval)."
    )


def _remarks(model: Evaluated) -> Iterator[str]:
    if model.alarm:
        yield from (f"{way} {does}" for way, does in model.alarm.by_title.items())
    if model.drift is None:
        yield "it is too old for drift, or rows that it has learned from, to be told"
        return
    drifted = [drift for drift in model.drift if drift.is_large]
    for drift in drifted:
        yield (
            f"{drift.signal} has drifted: its mean by {drift.shift:+.2g} standard deviations, "
            f"and its spread to {drift.spread:.2g} times"
        )
    if not drifted:
        yield "no signal has drifted far"
