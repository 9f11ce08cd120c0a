"""Any table that was read, as pandas holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun_trainer.data.files import File
from searchrun_trainer.data.tables.dates import parse_dates
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.cells import label_of
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.portable.table import DECLARE_IT, Category, Table
from searchrun_trainer.portable.times import WrittenTimes

FILE_SHIFT = 32
MAX_WORDS = 12
"""Different texts in a column that is used as a signal."""

_GROUPED = r"[-+]?[1-9]\d{{0,2}}([{} '\xa0\u202f]\d{{3}})+([{}]\d*)?"


@dataclass
class FrameTable(Table):
    name: str
    columns: dict[str, "pd.Series[Any]"]
    """Each is numeric, text or dates."""
    places: Array
    """Each row's file's number, shifted left by `FILE_SHIFT`, plus its row in that file."""
    files: Sequence[File]
    decimal: str | None
    spelling: Spelling
    omissions: Omissions

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def fail(self, message: str) -> NoReturn:
        raise UserError(message)

    def where(self, row: int) -> str:
        number, line = divmod(int(self.places[row]), 1 << FILE_SHIFT)
        return f"{self.files[number].name}, row {line}"

    def cell(self, column: str, row: int) -> str | None:
        cell = self.columns[column].iloc[row]
        return None if pd.isna(cell) else str(cell)

    def file_units(self) -> tuple[Array, list[str]]:
        return self.places >> FILE_SHIFT, [file.plain_name.stem for file in self.files]

    def distinct(self, column: str) -> tuple[Array, Sequence[object]]:
        codes, cells = pd.factorize(self.columns[column])
        return codes, list(cells)

    def release(self, column: str) -> None:
        del self.columns[column]  # so that a large table is never in memory twice

    def holds_numbers(self, column: str) -> bool:
        sample = self.columns[column].head(100).astype("str").str.strip()
        return bool(sample.str.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?").mean() > 0.5)

    def is_text(self, column: str) -> bool:
        """Whether it holds words. Numbers with something wrong about them are not words."""
        cells = self.columns[column]
        if pd.api.types.is_numeric_dtype(cells):
            return False
        sample = cells.dropna()
        sample = sample.iloc[:: len(sample) // 10_000 + 1].astype(str).str.strip()
        sample = sample[~sample.str.casefold().isin(self.gap_labels)]
        numeric = sample.str.fullmatch(r"[\W\d]*\d([eE][-+]?\d+)?\W*")
        return numeric.mean() < 0.5 and sample[sample.str.match(r"\W*\d")].nunique() <= MAX_WORDS

    def categories(self, column: str) -> dict[str, Category]:
        """A signal for each of a text column's words, by the signal's name."""
        texts = map(label_of, self.text(column)[1])
        return {f"{column}={text}": Category(column, text) for text in texts}

    def parse_dates(self, columns: Sequence[str]) -> WrittenTimes:
        for column in columns:
            self.refuse(self.columns[column].isna(), column, "leaves its row without a time")
        return parse_dates([self.columns[column] for column in columns], self.spelling)

    def parse_numbers(self, column: str) -> Array:
        if pd.api.types.is_numeric_dtype(self.columns[column]):
            precision = np.float32 if self.columns[column].dtype == "f" else float
            return self.columns[column].to_numpy(precision, na_value=np.nan)
        cells = self.columns[column].astype("str").str.strip().str.replace("\u2212", "-")
        cells = cells.mask(cells.str.casefold().isin(self.gap_labels))
        if not self.decimal:
            open_to_doubt = cells.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", na=False)
            self.refuse(
                open_to_doubt, column, 'can be read in two ways; set data.decimal to "." or ","'
            )
        decimal, grouping = (",", ".") if self.decimal == "," else (".", ",")
        grouped = cells.str.fullmatch(_GROUPED.format(grouping, decimal), na=False)
        plain = cells.mask(grouped, cells.str.replace(rf"[^-+\d{decimal}]", "", regex=True))
        values = pd.to_numeric(plain.str.replace(decimal, "."), errors="coerce")
        self.refuse(values.isna() & cells.notna(), column, f"is not a number; {DECLARE_IT}")
        return values.to_numpy(float, na_value=np.nan)
