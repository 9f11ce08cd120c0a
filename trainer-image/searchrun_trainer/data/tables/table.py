"""A table's cells as numbers or text, with errors that name the place."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun_trainer.data.tables.layout import name_of
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.cells import GAPS
from searchrun_trainer.portable.omissions import Omissions

FILE_SHIFT = 32
MAX_WORDS = 12
"""Different texts in a column that is used as a signal."""

_DECLARE = "list it under data.missingValues if it marks a gap"
_SENTINEL = re.compile(r"-?9{3,}(\.9+)?|-99\.9+|-32768")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}([{} '\xa0\u202f]\d{{3}})+([{}]\d*)?"


@dataclass
class Table:
    name: str
    columns: dict[str, "pd.Series[Any]"]
    """By lower-case name. Each is numeric, text or dates, and counts its rows from 0."""
    places: Array
    """Each row's file's number, shifted left by `FILE_SHIFT`, plus its row in that file."""
    files: list[str]
    data: Data
    decimal: str | None
    omissions: Omissions

    def find(self, name: str, field: str) -> str:
        if name_of(name) not in self.columns:
            raise UserError(f"{self.name} has no column {name} ({field}); it has {self.listing}")
        return name_of(name)

    @property
    def listing(self) -> str:
        return ", ".join(list(self.columns)[:40])

    def where(self, row: int) -> str:
        number, line = divmod(int(self.places[row]), 1 << FILE_SHIFT)
        return f"{self.files[number]}, row {line}"

    def refuse(self, wrong: Any, column: str, why: str) -> None:
        """Raise for the first row that is `wrong`, if there is one."""
        if np.any(wrong):
            row = int(np.argmax(wrong))
            cell = self.columns[column].iloc[row]
            shown = "an empty cell" if pd.isna(cell) else f'"{str(cell)[:40]}"'
            raise UserError(f"{self.where(row)}: {shown} in column {column} {why}")

    def text(self, column: str) -> tuple[Array, list[str]]:
        """Each row's code, -1 for a gap, and each code's text as it first stands in the table.

        Spellings that differ in case, in blanks or as `1` from `1.0` are one. Codes are in
        natural order, so they do not depend on the order of the rows.
        """
        codes, cells = pd.factorize(self.columns[column])
        labels, gaps = [label_of(cell) for cell in cells], self._gaps
        ordered = sorted(set(labels) - gaps, key=_naturally)
        numbers = {label: number for number, label in enumerate(ordered)}
        spelled = dict(zip(labels[::-1], (str(cell).strip() for cell in cells[::-1]), strict=True))
        recode = np.array([*(numbers.get(label, -1) for label in labels), -1])
        return recode[codes], [spelled[label] for label in ordered]

    def is_text(self, column: str) -> bool:
        """Whether it holds words. Numbers with something wrong about them are not words."""
        cells = self.columns[column]
        if pd.api.types.is_numeric_dtype(cells):
            return False
        sample = cells.dropna()
        sample = sample.iloc[:: len(sample) // 10_000 + 1].astype(str).str.strip()
        sample = sample[~sample.str.casefold().isin(self._gaps)]
        numeric = sample.str.fullmatch(r"[\W\d]*\d([eE][-+]?\d+)?\W*")
        return numeric.mean() < 0.5 and sample[sample.str.match(r"\W*\d")].nunique() <= MAX_WORDS

    def numbers(self, column: str, measured: bool = True) -> Array:
        """With NaN for a gap. A `measured` column is checked for values that stand for gaps."""
        cells = self.columns[column]
        if pd.api.types.is_numeric_dtype(cells):
            values = cells.to_numpy(np.float32 if cells.dtype == "f" else float, na_value=np.nan)
        else:
            values = self._parse(column)
        declared = pd.to_numeric(pd.Series([*self._gaps]), errors="coerce").dropna()
        if len(declared):
            values = np.where(np.isin(values, declared.to_numpy(values.dtype)), np.nan, values)
        self.refuse(np.abs(values) >= 1e30, column, f"is too large to be a reading; {_DECLARE}")
        if measured and self.data.missing_values != ():
            why = f"lies far from the others; {_DECLARE}, or set that to [] if it does not"
            self.refuse(_sentinels(values), column, why)
        return values

    @property
    def _gaps(self) -> set[str]:
        return {label_of(cell) for cell in (*GAPS, *(self.data.missing_values or ()))}

    def _parse(self, column: str) -> Array:
        cells = self.columns[column].astype("str").str.strip().str.replace("\u2212", "-")
        cells = cells.mask(cells.str.casefold().isin(self._gaps))
        if not self.decimal:
            open_to_doubt = cells.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", na=False)
            self.refuse(
                open_to_doubt, column, 'can be read in two ways; set data.decimal to "." or ","'
            )
        decimal, grouping = (",", ".") if self.decimal == "," else (".", ",")
        grouped = cells.str.fullmatch(_GROUPED.format(grouping, decimal), na=False)
        plain = cells.mask(grouped, cells.str.replace(rf"[^-+\d{decimal}]", "", regex=True))
        values = pd.to_numeric(plain.str.replace(decimal, "."), errors="coerce")
        self.refuse(values.isna() & cells.notna(), column, f"is not a number; {_DECLARE}")
        return values.to_numpy(float, na_value=np.nan)


def label_of(cell: object) -> str:
    """What different spellings of one label have in common."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", name_of(cell))


def _naturally(label: str) -> list[tuple[int, str]]:
    return [(len(part) * part.isdigit(), part) for part in re.split(r"(\d+)", label)]


def _sentinels(values: Array) -> Array:
    """Such as -999.99, where the other values are far away, or are never negative."""
    known = values[~np.isnan(values)]
    for extreme in (known.min(), known.max()) if len(known) else ():
        if _SENTINEL.fullmatch(f"{extreme:.7g}") and np.ptp(known):
            others = known[known != extreme]
            distance = np.abs(others - extreme).min()
            if distance > np.ptp(others) or extreme < 0 <= others.min():
                return np.asarray(values == extreme)
    return np.zeros(1, bool)
