"""What `searchrun compile` says."""

from pathlib import Path

from searchrun.api.card import Card
from searchrun.api.commands import CompileAnswer
from searchrun.api.objectives import COUNT_TITLES


def print_compiled(answer: CompileAnswer, card: Card, out: Path) -> None:
    weights = f", with {answer.weights} weights" if answer.weights else ""
    print(f"Model {card.name}{weights}:", *(out / name for name in answer.files), sep="\n  ")
    print(f"On a Cortex-M4, at most {answer.footprint}")
    if answer.weights == "int8":
        print(_eight_bit_error(card))
    limits = card.spec.search.limits
    for name, count in answer.footprint.counts.items():
        if count > limits.get(name, count):
            print(f"That is over the run's limit of {limits[name]:,} {COUNT_TITLES[name]}")
    for line in answer.left_out:
        print(f"Left out of the self-test: {line}")


def _eight_bit_error(card: Card) -> str:
    floats, integers = card.tested.test_error, card.tested.int8_test_error
    if floats is None or integers is None:
        return (
            "What eight bits cost was not measured for this model; that takes a run with test data"
        )
    change = f" ({integers / floats - 1:+.1%})" if floats else ""
    metric = card.spec.task.metric_title
    return f"Test {metric}: {floats:.4g} with floats, {integers:.4g} with eight bits{change}"
