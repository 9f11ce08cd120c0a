"""From CSV, Parquet and xlsx files to one `Table`."""

import csv
import lzma
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow.parquet
from python_calamine import CalamineError

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun_trainer.data.files import File
from searchrun_trainer.data.tables.bounds import check_text, check_workbook
from searchrun_trainer.data.tables.declared import declared_spelling
from searchrun_trainer.data.tables.layout import (
    BLANKS,
    TextLayout,
    TextRow,
    find_decimal,
    find_layout,
    find_separator,
    split_rows,
)
from searchrun_trainer.data.tables.notes import find_notes
from searchrun_trainer.data.tables.table import FILE_SHIFT, FrameTable
from searchrun_trainer.data.tables.time_columns import USUAL_NAMES
from searchrun_trainer.portable.cells import GAPS, name_of
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.spelling import Spelling

MAX_CELLS = 300_000_000
MAX_COLUMNS = 1000

_SAMPLED_LINES = 1000
_CHUNK_ROWS = 200_000
_EMPTY, _NO_DATA = "empty", "a title or a note"
_UNREADABLE = (ValueError, OSError, EOFError, BadZipFile, lzma.LZMAError, CalamineError, csv.Error)


def read_table(
    title: str,
    files: Sequence[File],
    data: Data,
    omissions: Omissions,
    named: Collection[str],
    labels: Collection[str] = (),
    exact: bool = False,
    learned: Spelling | None = None,
) -> FrameTable:
    """`named` columns show where the header is, and keep all their digits; others keep seven,
    unless `exact`. `labels` are read as text."""
    reader = _Reader(
        title, data, omissions, {*map(name_of, named)}, {*map(name_of, labels)}, data.decimal, exact
    )
    for number, file in enumerate(files):
        with _reporting(file, data):
            for chunk in reader.read(file):
                reader.keep(chunk.assign(**file.partition), file, number)
    if not reader.places:
        raise UserError(f"{title} has no rows")
    columns = {name: reader.join(reader.parts.pop(name)) for name in list(reader.parts)}
    spelling = declared_spelling(data, learned)
    places = np.concatenate(reader.places)
    return FrameTable(title, columns, places, files, reader.decimal, spelling, omissions)


@dataclass
class _Reader:
    title: str
    data: Data
    omissions: Omissions
    named: set[str]
    labels: set[str]
    decimal: str | None
    exact: bool
    parts: dict[str, list["pd.Series[Any]"]] = field(default_factory=dict)
    places: list[Any] = field(default_factory=list)
    cells: int = 0

    def read(self, file: File) -> Iterator[pd.DataFrame]:
        """Chunks, indexed by their rows' numbers in the file."""
        match file.format(self.data):
            case "parquet":
                return self._read_parquet(file)
            case "xlsx":
                return self._read_workbook(file)
            case "csv" | "cmapss":
                return self._read_text(file)
        raise UserError(f"{file.name} is not a table; set data.format to csv, parquet or xlsx")

    def keep(self, chunk: pd.DataFrame, file: File, number: int) -> None:
        self.cells += chunk.size
        _check_size(file, self.cells, chunk.shape[1])
        if differing := self.parts and sorted(self.parts.keys() ^ set(chunk.columns)):
            raise UserError(
                f"{file.name} differs from the files before it in column {differing[0]}"
            )
        for name in chunk.columns if len(chunk) else ():
            cells = chunk[name].reset_index(drop=True)
            if pd.api.types.is_numeric_dtype(cells) and not (
                self.exact or name in (*self.named, *USUAL_NAMES)
            ):
                with np.errstate(over="ignore"):
                    cells = cells.astype(np.float32)
            self.parts.setdefault(name, []).append(cells.copy())
        self.places += [chunk.index.to_numpy() + (number << FILE_SHIFT)] if len(chunk) else []

    def join(self, parts: list["pd.Series[Any]"]) -> "pd.Series[Any]":
        """One cell of text makes a whole column text."""
        numeric = list(map(pd.api.types.is_numeric_dtype, parts))
        if any(numeric) and not all(numeric):
            parts = [
                part.astype("str").str.replace(".", self.decimal or ".") if was else part
                for part, was in zip(parts, numeric, strict=True)
            ]
        return pd.concat(parts, ignore_index=True)

    def _read_text(self, file: File) -> Iterator[pd.DataFrame]:
        check_text(file)
        read: Callable[..., Any] = partial(
            pd.read_csv,
            file.path,
            header=None,
            encoding=self.data.encoding,
            keep_default_na=False,
            skip_blank_lines=False,
        )
        sample = read(
            sep="\x1f", names=[0], quoting=csv.QUOTE_NONE, dtype=str, nrows=_SAMPLED_LINES
        )
        lines = sample[0].fillna("").tolist()
        separator = find_separator(lines)
        layout = self._find_layout(file, split_rows(lines, separator))
        self.decimal = self.decimal or ("." if separator == "," else None)
        gaps: dict[str, Sequence[str]] = dict.fromkeys(layout.names, GAPS)
        last = layout.names[layout.named - 1]
        if separator == BLANKS:  # so that a row which is too short shows
            gaps[last] = GAPS[:1]
        with read(
            sep=separator,
            skiprows=layout.skipped,
            names=layout.names,
            dtype=dict.fromkeys(self.labels, "str"),
            decimal=self.decimal or ".",
            na_values=gaps,
            skipinitialspace=separator != "\t",
            chunksize=_CHUNK_ROWS,
            low_memory=False,
        ) as chunks:
            for chunk in chunks:
                chunk.index += layout.skipped + 1
                rows = self._rows_of_data(file, chunk, layout)
                if separator == BLANKS and rows[last].isna().any():
                    raise UserError(
                        f"{file.name}, row {rows[last].isna().idxmax()}: fewer than {layout.named} "
                        "cells; between blanks, write NaN for a gap"
                    )
                if not self.decimal:
                    _check_thousands(file, rows)
                yield rows

    def _find_layout(self, file: File, rows: Sequence[TextRow]) -> TextLayout:
        layout = find_layout(file.name, rows, self.named)
        _check_size(file, 0, len(layout.names))
        self.decimal = self.decimal or layout.decimal
        above = [number for number in range(layout.skipped) if number != layout.header]
        self._omit(file, [number + 1 for number in above if any(rows[number])], _NO_DATA)
        self._omit(file, [number + 1 for number in above if not any(rows[number])], _EMPTY)
        return layout

    def _rows_of_data(self, file: File, chunk: pd.DataFrame, layout: TextLayout) -> pd.DataFrame:
        chunk = self._without_empty_rows(file, chunk)
        notes = find_notes(chunk)
        if len(notes):
            self._omit(file, notes, _NO_DATA)
            chunk = chunk.drop(index=notes)
        spare = chunk.iloc[:, layout.named :].dropna(how="all")
        if len(spare):
            raise UserError(
                f"{file.name}, row {spare.index[0]}: more cells than the header has names; "
                "check the row's separators and quotes"
            )
        return chunk.iloc[:, : layout.named]

    def _without_empty_rows(self, file: File, chunk: pd.DataFrame) -> pd.DataFrame:
        empty = chunk.isna().all(axis=1)
        self._omit(file, chunk.index[empty], _EMPTY)
        return chunk[~empty] if empty.any() else chunk

    def _omit(self, file: File, rows: Collection[int], reason: str) -> None:
        prefix = "" if file.name == self.title else f"{file.path.name} "
        places = (f"{prefix}row {row}" for row in rows)
        self.omissions.add(self.title, "row", reason, len(rows), places)

    def _read_workbook(self, file: File) -> Iterator[pd.DataFrame]:
        check_workbook(file)
        with pd.ExcelFile(file.path, engine="calamine") as book:
            chosen = self.data.sheet or book.sheet_names[0]
            sheet = pd.read_excel(book, chosen, header=None, dtype=object, na_filter=False)
            others = [name for name in book.sheet_names if name != chosen]
        self.omissions.add(self.title, "sheet", "not data.sheet", len(others), others)

        rows = [
            [str(cell).strip() for cell in row] for row in sheet.head(_SAMPLED_LINES).to_numpy()
        ]
        layout = self._find_layout(file, rows)
        self.decimal = self.decimal or "."
        sheet = sheet.iloc[layout.skipped :].set_axis(layout.names, axis=1)
        sheet.index += 1
        sheet = self._rows_of_data(file, sheet.mask(sheet.isin(GAPS)).infer_objects(), layout)
        yield sheet.apply(self._typed)

    def _typed(self, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        """A workbook's column: numbers or dates if all its cells are, and otherwise text."""
        cells = cells.infer_objects()
        if cells.dtype != object:
            return cells
        is_number = cells.map(lambda cell: isinstance(cell, float))
        texts = cells.astype("str")
        return texts.mask(is_number, texts.str.replace(".", self.decimal or "."))

    def _read_parquet(self, file: File) -> Iterator[pd.DataFrame]:
        source, row = pyarrow.parquet.ParquetFile(file.path), 1
        columns = source.metadata.num_columns
        _check_size(file, source.metadata.num_rows * columns, columns)
        for batch in source.iter_batches(_CHUNK_ROWS):
            chunk = batch.to_pandas(ignore_metadata=True).rename(columns=name_of)
            chunk.index, row = chunk.index + row, row + len(chunk)
            texts = chunk.select_dtypes(["object", "str", "category"]).astype("str")
            self.decimal = self.decimal or find_decimal(texts.head(_SAMPLED_LINES).stack().dropna())
            yield self._without_empty_rows(file, chunk.assign(**texts))


def _check_thousands(file: File, chunk: pd.DataFrame) -> None:
    """Where nothing shows the decimal mark, 987 beside 1.023 may be a whole number too."""
    for name, values in chunk.select_dtypes("float").items():
        whole = values[values % 1 == 0]
        if (
            0 < len(whole) < values.count()
            and whole.median() > 10 * values[values % 1 > 0].median()
        ):
            raise UserError(
                f"{file.name}: the points in column {name} may mark decimals or thousands; "
                'set data.decimal to "." or ","'
            )


def _check_size(file: File, cells: int, columns: int) -> None:
    if cells > MAX_CELLS or columns > MAX_COLUMNS:
        raise UserError(
            f"{file.name} takes the table past the limit of {MAX_COLUMNS:,} columns or "
            f"{MAX_CELLS:,} cells; export fewer"
        )


@contextmanager
def _reporting(file: File, data: Data) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        raise UserError(
            f"{file.name} is not {data.encoding} text; save it so, or set data.encoding"
        ) from None
    except _UNREADABLE as error:
        cause = str(error).removeprefix("Error tokenizing data. C error: ")
        raise UserError(f"{file.name} cannot be read as {file.format(data)}: {cause}") from None
