"""Giving each test unit its line of `data.testLabelsUri`."""

from collections import Counter
from dataclasses import replace

from searchrun.api.base import UserError
from searchrun_trainer.portable.cells import label_of, natural_order
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.table import Table
from searchrun_trainer.tasks.rul.fleet import FleetSource


def with_test_labels(source: FleetSource, labels: Table) -> Fleet:
    """The last column is the life left. With more columns, the first names the unit."""
    fleet = source.training
    left = labels.numbers(labels.names[-1], measured=False)
    if len(left) != len(fleet.lives):
        raise UserError(
            f"{labels.name} has {len(left)} labels, but {source.title} has {len(fleet.lives)} "
            "units; give one label a unit, in the units' order"
        )
    labels.refuse(~(left >= 0), labels.names[-1], "is no life left")
    if len(labels.names) > 1 and not _only_numbers_rows(labels):
        codes, names = labels.text(labels.names[0])
        units = [label_of(names[code]) for code in codes]
        known = {label_of(life.unit) for life in fleet.lives}
        counts = Counter(units)
        wrong = [unit not in known or counts[unit] > 1 for unit in units]
        labels.refuse(wrong, labels.names[0], f"is not once among the units of {source.title}")
    else:
        units = list(map(label_of, _order_of_units(source, labels.name)))

    # A unit that has several lives has a line for each, in their order.
    lines = sorted(range(len(units)), key=lambda line: natural_order(units[line]))
    in_order = sorted(range(len(units)), key=lambda n: natural_order(label_of(fleet.lives[n].unit)))
    lives = list(fleet.lives)
    for line, number in zip(lines, in_order, strict=True):
        last = fleet.time[lives[number].rows][-1]
        lives[number] = replace(lives[number], ending="labelled", end=float(last + left[line]))
    return replace(fleet, lives=tuple(lives))


def _only_numbers_rows(labels: Table) -> bool:
    """As the nameless index of pandas does."""
    return labels.names[0] == "column1" and labels.cell("column1", 0) == "0"


def _order_of_units(source: FleetSource, labels: str) -> list[str]:
    """As the table lists them. If its rows are mixed, or it is C-MAPSS's, by their numbers."""
    lives = source.training.lives
    natural = sorted((life.unit for life in lives), key=lambda unit: natural_order(label_of(unit)))
    listed = list(source.listed)
    in_blocks = len(set(listed)) == len(listed)
    if list(dict.fromkeys(listed)) == list(dict.fromkeys(natural)) or not listed:
        return natural
    if in_blocks and source.conventions.unit:
        return sorted(natural, key=listed.index)
    if not in_blocks and all(label_of(unit).isdigit() for unit in natural):
        return natural
    raise UserError(
        f"{labels}: the units of {source.title} stand in no one order; "
        "give each label its unit's name, in a column before it"
    )
