"""The tables that a gateway reads. What is not plainly one thing, it refuses."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NoReturn, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .cells import label_of, name_of
from .model import InputContract
from .omissions import Omissions
from .spelling import Spelling
from .table import OFFSET, Table
from .times import WrittenTimes
from .zones import parse_offset

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_ISO_DATE = re.compile(
    r"(\d{4}-\d\d(?:-\d\d)?)"
    r"(?:[T ]((?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,6})?)?)"
    rf"({OFFSET})?)?"
)
_ELSEWHERE = "`searchrun predict` reads other spellings"


class PlainTable(Table):
    def __init__(
        self, name: str, columns: Mapping[str, ArrayLike], spelling: Spelling, first_row: int = 1
    ) -> None:
        self.name, self.spelling, self.omissions = name, spelling, Omissions()
        self._first_row = first_row
        self._columns = {name_of(column): _as_text(cells) for column, cells in columns.items()}
        lengths = {len(cells) for cells in self._columns.values()}
        if len(self._columns) < len(columns) or len(lengths) != 1 or 0 in lengths:
            self.fail(f"{name} needs rows, and columns of different names and one length")
        if spelling.decimal == ",":
            self.fail(f"this model's numbers have decimal commas; {_ELSEWHERE}")

    @classmethod
    def read(cls, path: Path, inputs: InputContract) -> Self:
        """Comma-separated, or blank-separated if the model's data had no header."""
        lines = path.read_text("utf-8-sig").strip("\r\n").split("\n")
        rows = list(csv.reader(lines))
        header, first_row = rows[0], 2
        if inputs.headerless_columns and len(header) == 1:
            header, rows, first_row = (
                list(inputs.headerless_columns),
                [line.split() for line in lines],
                1,
            )
        elif "column1" in inputs.time_columns and header[0][:1].isdigit():
            header, first_row = [f"column{number + 1}" for number in range(len(header))], 1
        else:
            rows = rows[1:]
        for number, row in enumerate(rows, start=first_row):
            if len(row) != len(header) or row[0].lstrip().startswith("#"):
                raise ValueError(
                    f"{path}, row {number}: it is no row of {len(header)} cells; {_ELSEWHERE}"
                )
        if len(set(header)) < len(header):
            raise ValueError(f"{path} has two columns of one name; rename one")
        columns = dict(zip(header, zip(*rows, strict=True), strict=False))
        return cls(str(path), columns, inputs.spelling, first_row)

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def fail(self, message: str) -> NoReturn:
        raise ValueError(message)

    def where(self, row: int) -> str:
        return f"{self.name}, row {row + self._first_row}"

    def cell(self, column: str, row: int) -> str | None:
        return self._columns[column][row] or None

    def file_units(self) -> tuple[Array, list[str]]:
        rows = len(next(iter(self._columns.values())))
        return np.zeros(rows, int), [Path(self.name).stem]

    def distinct(self, column: str) -> tuple[Array, Sequence[object]]:
        codes: dict[str, int] = {}
        rows = [codes.setdefault(cell, len(codes)) for cell in self._columns[column]]
        return np.array(rows), list(codes)

    def holds_numbers(self, column: str) -> bool:
        return bool(_NUMBER.fullmatch(self._columns[column][0]))

    def parse_numbers(self, column: str) -> Array:
        cells, gaps = self._columns[column], self.gap_labels
        wrong = [not (_NUMBER.fullmatch(cell) or label_of(cell) in gaps) for cell in cells]
        self.refuse(wrong, column, f"is not a number; {_ELSEWHERE}")
        return np.array([float(cell) if _NUMBER.fullmatch(cell) else np.nan for cell in cells])

    def parse_dates(self, columns: Sequence[str]) -> WrittenTimes:
        texts = map(" ".join, zip(*(self._columns[column] for column in columns), strict=True))
        values, offsets = np.array([self._parse_date(text) for text in texts]).T
        expected = self.spelling.date_format or "2024-12-31 or 2024-12-31T23:00"
        self.refuse(np.isnan(values), columns[0], f"is no time like {expected}; {_ELSEWHERE}")
        return WrittenTimes(values, offsets=offsets)

    def _parse_date(self, text: str) -> tuple[float, float]:
        """The written time and its offset; NaN for one that it lacks."""
        with suppress(ValueError):
            if self.spelling.date_format:
                time = datetime.strptime(text, self.spelling.date_format)
                return _seconds(time.replace(tzinfo=None).isoformat()), parse_offset(f"{time:%z}")
            if match := _ISO_DATE.fullmatch(text):
                date, clock, offset = match.groups("")
                return _seconds(f"{date}T{clock}" if clock else date), parse_offset(offset)
        return np.nan, np.nan


def _seconds(iso: str) -> float:
    return float(np.datetime64(iso, "us").astype(np.int64)) / 1e6


def _as_text(cells: ArrayLike) -> list[str]:
    """None is an empty cell."""
    return ["" if cell is None else str(cell).strip() for cell in cast(Iterable[object], cells)]
