"""From CSV, Parquet and xlsx files to one `Table`."""

import csv
import lzma
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow.parquet
from python_calamine import CalamineError

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun_trainer.data.files import File
from searchrun_trainer.data.tables.layout import find_decimal, find_layout, name_of
from searchrun_trainer.data.tables.table import FILE_SHIFT, GAPS, Table
from searchrun_trainer.data.tables.times import USUAL_NAMES

MAX_CELLS = 300_000_000
MAX_COLUMNS = 1000
MAX_WORKBOOK_BYTES = 200 * 2**20

_SAMPLED_LINES = 1000
_CHUNK_ROWS = 200_000
_LONGEST_FOOTER = 20
_UNREADABLE = (ValueError, OSError, EOFError, BadZipFile, lzma.LZMAError, CalamineError, csv.Error)


def read_table(
    title: str,
    files: Sequence[File],
    data: Data,
    named: Collection[str],
    labels: Collection[str] = (),
    exact: bool = False,
) -> Table:
    """`named` columns show where the header is, and keep all their digits; others keep seven,
    unless `exact`. `labels` are read as text."""
    reader = _Reader(data, {*map(name_of, named)}, {*map(name_of, labels)}, data.decimal, exact)
    for number, file in enumerate(files):
        with _reporting(file, data):
            for chunk in reader.read(file):
                reader.keep(chunk, file, number)
    if not reader.places:
        raise UserError(f"{title} has no rows")
    columns = {name: reader.join(reader.parts.pop(name)) for name in list(reader.parts)}
    names = [file.name for file in files]
    return Table(title, columns, np.concatenate(reader.places), names, data, reader.decimal)


@dataclass
class _Reader:
    data: Data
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
            case "csv":
                return self._read_text(file, file.path, self.data.encoding)
        raise UserError(f"{file.name} is not a table; set data.format to csv, parquet or xlsx")

    def keep(self, chunk: pd.DataFrame, file: File, number: int) -> None:
        self.cells += chunk.size
        _check_size(file, self.cells, chunk.shape[1])
        if differing := self.parts and sorted(self.parts.keys() ^ set(chunk.columns)):
            raise UserError(
                f"{file.name} differs from the files before it in column {differing[0]}"
            )
        chunk = _without_notes(chunk.dropna(how="all"))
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

    def _read_text(self, file: File, path: Path, encoding: str) -> Iterator[pd.DataFrame]:
        options: dict[str, Any] = {"header": None, "encoding": encoding, "keep_default_na": False}
        options["skip_blank_lines"] = False
        lines = pd.read_csv(
            path, sep="\x1f", names=[0], quoting=3, dtype=str, nrows=_SAMPLED_LINES, **options
        )
        layout = find_layout(file.name, lines[0].fillna("").tolist(), self.named)
        _check_size(file, 0, len(layout.names))
        self.decimal = self.decimal or layout.decimal or ("." if layout.separator == "," else None)
        with pd.read_csv(
            path,
            sep=layout.separator,
            skiprows=layout.skipped,
            names=layout.names,
            dtype=dict.fromkeys(self.labels, "str"),
            decimal=self.decimal or ".",
            na_values=GAPS,
            skipinitialspace=layout.separator != "\t",
            chunksize=_CHUNK_ROWS,
            low_memory=False,
            **options,
        ) as chunks:
            for chunk in chunks:
                chunk.index += layout.skipped + 1
                spare = _without_notes(chunk).iloc[:, layout.named :].dropna(how="all")
                if len(spare):
                    raise UserError(
                        f"{file.name}, row {spare.index[0]}: more cells than the header has names; "
                        "check the row's separators and quotes"
                    )
                if not self.decimal:
                    _check_thousands(file, chunk)
                yield chunk.iloc[:, : layout.named]

    def _read_workbook(self, file: File) -> Iterator[pd.DataFrame]:
        """By way of text, so that titles, notes and dates are found as they are there."""
        if file.path.stat().st_size > MAX_WORKBOOK_BYTES:
            raise UserError(f"{file.name} is over {MAX_WORKBOOK_BYTES >> 20} MiB; save it as CSV")
        sheet = pd.read_excel(
            file.path,
            self.data.sheet or 0,
            header=None,
            dtype=object,
            engine="calamine",
            na_filter=False,
        )
        with tempfile.NamedTemporaryFile() as text:
            sheet.to_csv(text.name, header=False, index=False)
            yield from self._read_text(file, Path(text.name), "utf-8")

    def _read_parquet(self, file: File) -> Iterator[pd.DataFrame]:
        source, row = pyarrow.parquet.ParquetFile(file.path), 1
        columns = source.metadata.num_columns
        _check_size(file, source.metadata.num_rows * columns, columns)
        for batch in source.iter_batches(_CHUNK_ROWS):
            chunk = batch.to_pandas(ignore_metadata=True).rename(columns=name_of)
            chunk.index, row = chunk.index + row, row + len(chunk)
            texts = chunk.select_dtypes(["object", "str", "category"]).astype("str")
            self.decimal = self.decimal or find_decimal(texts.head(_SAMPLED_LINES).stack().dropna())
            yield chunk.assign(**texts)


def _without_notes(chunk: pd.DataFrame) -> pd.DataFrame:
    """Rows at the end that hold a sentence and no number are a footer."""
    for _, row in chunk.tail(_LONGEST_FOOTER)[::-1].iterrows():
        first, *rest = [*row.dropna(), ""]
        wordy = isinstance(first, str) and not first[:1].isdigit() and (" " in first or not first)
        if not wordy or pd.to_numeric(pd.Series(rest, dtype=object), errors="coerce").notna().any():
            break
        if len(rest) >= chunk.shape[1] > 1:  # a row that fills every column is data
            break
        chunk = chunk.iloc[:-1]
    return chunk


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
