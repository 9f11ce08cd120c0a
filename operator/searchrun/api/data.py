"""Where a run's data comes from, and how a table is read."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Rule, Schema

Format = Literal["cmapss", "ncmapss", "csv", "parquet", "xlsx"]
Uri = Annotated[str, Field(min_length=1, max_length=1024)]
ObjectName = Annotated[str, Field(max_length=253, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]

Column = Annotated[str, Field(min_length=1, max_length=256)]
Columns = Annotated[tuple[Column, ...], Field(max_length=256)]
TimeColumns = Column | Annotated[tuple[Column, ...], Field(min_length=1, max_length=6)]
Cell = Annotated[str, Field(max_length=64)] | float
Cells = Annotated[tuple[Cell, ...], Field(max_length=32)]

FLEET, CO2 = "builtin:fleet", "builtin:co2"
SPAN_PATTERN = r"^[0-9]+([.][0-9]+)?[smhdw]$"
_NO_DATA = re.compile(r"\.|~\$|_(SUCCESS|(common_)?metadata|committed_.*|started_.*)$")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def seconds(span: str) -> float:
    """Of a span such as `90m` or `30d`."""
    return float(span[:-1]) * _SECONDS[span[-1]]


class Pivot(Schema):
    tag: Column
    """The column that names what was measured."""
    value: Column
    """The column that holds the measurement."""


class Resample(Schema):
    every: Annotated[str, Field(max_length=16, pattern=r"^[1-9][0-9]*([smhdw]|mo)$")]
    """A bin's length, such as `10m`, `1h`, `1d`, `1w` (from Monday) or `1mo`."""
    how: Literal["median", "mean", "sum", "min", "max", "last"] = "median"
    """What stands for a bin's readings."""
    empty_bins: Literal["zero", "gap"] | None = None
    """What a series' sum of no rows is: `zero` in a log of transactions, and `gap` where a meter
    was silent. Needed only where the rows' spacing leaves it open."""


class Data(Schema):
    uri: Uri
    """A file, or a folder of files: `s3://BUCKET/KEY`, or a path. Or `builtin:fleet`, a simulated
    fleet, or `builtin:co2`, weekly CO2 at Mauna Loa."""
    format: Format | None = None
    """If left out, from the file's ending. `csv` is any delimited text, compressed or not."""
    test_uri: Uri | None = None
    """Units to test on. If left out, some of `uri`'s are held out, unless it brings its own."""
    test_labels_uri: Uri | None = None
    """The life left at each test unit's last row: one number a line, in the units' order."""
    claim_name: ObjectName | None = None
    """On a cluster, the PersistentVolumeClaim that paths are relative to."""
    encoding: Annotated[str, Field(max_length=32)] = "utf-8"
    """Of a text file, such as `cp1252` or `utf-16`."""
    sheet: Column | None = None
    """Of a workbook. If left out, the first."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where the file leaves it open, as `1,234` does."""
    date_format: Annotated[str, Field(max_length=64)] | None = None
    """Such as `%d/%m/%Y`. Needed only where the file leaves it open, as `01/02/2024` does."""
    timezone: Annotated[str, Field(max_length=64, pattern=r"^[A-Za-z][A-Za-z0-9_+/-]*$")] | None = (
        None
    )
    """An IANA zone, such as `Europe/Berlin`, for times that have none. Bins, seasons and
    predictions' times follow its clock. If left out, that of the file's own offsets, if any."""
    missing_values: Cells | None = None
    """What marks a gap, besides an empty cell, `NA`, `N/A`, `NaN` and `null`. With `[]`, a value
    such as -999 is taken as it stands."""
    pivot: Pivot | None = None
    """For a table of one tag and one value a row: makes each tag a column."""
    resample: Resample | None = None
    """Bins readings that are irregular, or finer than needed."""

    rules = (
        Rule(
            "testLabelsUri",
            "testLabelsUri needs testUri",
            "has(self.testUri) || !has(self.testLabelsUri)",
            lambda data: data.test_uri or not data.test_labels_uri,
        ),
        Rule(
            "uri",
            f"the built-in data are {FLEET} and {CO2}",
            f"!self.uri.startsWith('builtin:') || self.uri in ['{FLEET}', '{CO2}']",
            lambda data: not data.uri.startswith("builtin:") or data.uri in (FLEET, CO2),
        ),
    )


def is_path(uri: str) -> bool:
    return not uri.startswith(("s3://", "builtin:"))


def files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's files and those of its partitions, such as `unit=7/`.

    Hidden files, spreadsheets' lock files and Spark's markers are no data.
    """
    if not path.is_dir():
        return [path]
    files = []
    for entry in sorted(path.iterdir()):
        if not _NO_DATA.match(entry.name) and (entry.is_file() or "=" in entry.name):
            files += files_in(entry)
    return files


def name_within(path: Path, file: Path) -> str:
    """Of one of `files_in(path)`."""
    return file.relative_to(path).as_posix() if path.is_dir() else file.name


def hash_files(path: Path) -> str:
    content = hashlib.sha256()
    for member in files_in(path):
        with member.open("rb") as file:
            content.update(
                name_within(path, member).encode() + hashlib.file_digest(file, "sha256").digest()
            )
    return content.hexdigest()
