"""A table's cells as labels, numbers or times, with errors that name the place.

`searchrun predict` reads any table, and the gateway only plain ones. From here on they share all.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from .arrays import Array
from .cells import GAPS, find_sentinels, label_of, name_of, natural_order
from .omissions import Omissions
from .spelling import Spelling
from .times import TimeError, Times, WrittenTimes, from_number, from_parts, locate

DECLARE_IT = "list it under data.missingValues if it marks a gap"
OFFSET = r"(?:Z|UTC|[-+]\d\d(?::?\d\d)?)"


@dataclass(frozen=True)
class Category:
    """A signal that is 1 where this column has this text, and otherwise 0."""

    column: str
    text: str


class Table(ABC):
    """Columns go by their names as `name_of` spells them, and rows count from 0."""

    name: str
    spelling: Spelling
    omissions: Omissions

    @property
    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def fail(self, message: str) -> NoReturn: ...

    @abstractmethod
    def where(self, row: int) -> str:
        """The file and the row in it."""

    @abstractmethod
    def cell(self, column: str, row: int) -> str | None:
        """None if it is empty."""

    @abstractmethod
    def file_units(self) -> tuple[Array, list[str]]:
        """Each row's file's number, and each file's name without its ending."""

    @abstractmethod
    def distinct(self, column: str) -> tuple[Array, Sequence[object]]:
        """Each row's code, or -1 for an empty cell, and the cells in order of appearance."""

    @abstractmethod
    def holds_numbers(self, column: str) -> bool:
        """Of a column of times: whether they are numbers, and not dates in text."""

    @abstractmethod
    def parse_numbers(self, column: str) -> Array:
        """With NaN for a gap."""

    @abstractmethod
    def parse_dates(self, columns: Sequence[str]) -> WrittenTimes:
        """From these columns' texts, joined."""

    def release(self, column: str) -> None:  # noqa: B027 - most tables are small
        """It is not needed again."""

    @property
    def listing(self) -> str:
        return ", ".join(self.names[:40])

    @property
    def gap_labels(self) -> set[str]:
        return {*map(label_of, GAPS), *(self.spelling.gap_markers or ())}

    def find(self, name: str, field: str) -> str:
        if name_of(name) not in self.names:
            self.fail(f"{self.name} has no column {name} ({field}); it has {self.listing}")
        return name_of(name)

    def refuse(self, wrong: Any, column: str, why: str) -> None:
        """Fail at the first row that is `wrong`, if there is one."""
        if np.any(wrong):
            row = int(np.argmax(wrong))
            cell = self.cell(column, row)
            shown = "an empty cell" if cell is None else f'"{cell[:40]}"'
            self.fail(f"{self.where(row)}: {shown} in column {column} {why}")

    def text(self, column: str) -> tuple[Array, list[str]]:
        """Each row's code, -1 for a gap, and each code's text as it first stands in the table.

        Spellings that differ in case, in blanks or as `1` from `1.0` are one. Codes are in
        natural order, so they do not depend on the order of the rows.
        """
        codes, cells = self.distinct(column)
        labels = [label_of(cell) for cell in cells]
        spelled: dict[str, str] = {}
        for label, cell in zip(labels, cells, strict=True):
            spelled.setdefault(label, str(cell).strip())
        ordered = sorted(spelled.keys() - self.gap_labels, key=natural_order)
        numbers = {label: number for number, label in enumerate(ordered)}
        recode = np.array([*(numbers.get(label, -1) for label in labels), -1])
        return recode[codes], [spelled[label] for label in ordered]

    def numbers(self, column: str, measured: bool = True) -> Array:
        """With NaN for a gap. A `measured` column is checked for values that stand for gaps."""
        values = self.parse_numbers(column)
        for marker in self.spelling.gap_markers or ():
            with suppress(ValueError):  # it is a word
                values = np.where(values == values.dtype.type(marker), np.nan, values)
        self.refuse(np.abs(values) >= 1e30, column, f"is too large to be a reading; {DECLARE_IT}")
        if measured and self.spelling.gap_markers != ():
            why = f"lies far from the others; {DECLARE_IT}, or set that to [] if it does not"
            self.refuse(find_sentinels(values), column, why)
        return values

    def signal(self, name: str, categories: Mapping[str, Category]) -> Array:
        """One of a model's. A text that the model has not seen is none of its categories."""
        if name not in categories:
            values = self.numbers(self.find(name, "a signal of the model"))
            self.release(name)
            return values
        codes, words = self.text(self.find(categories[name].column, "a signal of the model"))
        matches = [label_of(word) == label_of(categories[name].text) for word in words]
        return np.asarray(np.array([*matches, np.nan])[codes])

    def times(self, columns: Sequence[str], groups: Array | None = None) -> Times:
        """`groups` tells apart the units, if there are several."""
        try:
            written = self._written_times(columns)
        except TimeError as error:
            self.refuse(error.wrong, columns[0], str(error))
            raise
        return locate(
            written, self.spelling, np.zeros(len(written.values)) if groups is None else groups
        )

    def _written_times(self, columns: Sequence[str]) -> WrittenTimes:
        numeric = [self.holds_numbers(column) for column in columns]
        known = self.spelling.time_form
        if self.spelling.date_format or not numeric[-1]:
            return self.parse_dates(columns)
        if len(columns) == 1:
            return from_number(columns[0], self._time_numbers(columns[0]), known)
        if all(numeric) and self._time_numbers(columns[0]).max() < 10_000:
            return from_parts(columns, [self._time_numbers(column) for column in columns], known)
        if len(columns) > 2:
            return self.parse_dates(columns)
        days = self._written_times(columns[:1])  # and an hour
        return replace(days, values=days.values + 3600 * self._time_numbers(columns[1]))

    def _time_numbers(self, column: str) -> Array:
        values = self.numbers(column, measured=False).astype(np.float64)
        self.refuse(np.isnan(values), column, "leaves its row without a time")
        return values
