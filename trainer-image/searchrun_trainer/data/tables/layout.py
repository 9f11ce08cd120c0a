"""Finding a table's separator, header and decimal mark from its first rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import mode

import clevercsv

from searchrun.api.base import UserError
from searchrun_trainer.portable.cells import GAPS, name_of

TextRow = list[str]

BLANKS = r"\s+"
VALUE = (
    "(?i) *(?:[-+\u2212]?[.,]?[0-9][0-9.,' \xa0\u202f]*(?:e[-+]?[0-9]+)? *$"  # a number
    r"|\d{1,4}[-/.]\d{1,2}(?:\D|$)|\d{1,2}:\d\d"  # a date, or a time of day
    r"|\d{4}\W?[qw]\d|q\d\W?\d{4}"  # a quarter or a week
    r"|(?:\d{1,2}\W|[a-z]+,? (?:\d{1,2} )?)?"  # a month's name, perhaps after its day
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+\d)"
)
"""The start of a cell that holds a number or a time. A row with one has the shape of data."""

_VALUE = re.compile(VALUE)
_SNIFFED_LINES = 50
_DECIMALS = (  # {0} is the decimal mark and {1} the other; 1{0}234 alone shows neither
    r"[-+\u2212]?(\d*{0}(\d{{1,2}}|\d{{4,}})|(0|\d{{4,}}){0}\d+"
    r"|\d{{1,3}}([{1} '\xa0\u202f]\d{{3}})+{0}\d+)([eE][-+]?\d+)?"
)
_MARKS = {
    ".": re.compile(_DECIMALS.format(r"\.", ",")),
    ",": re.compile(_DECIMALS.format(",", ".")),
}


@dataclass(frozen=True)
class TextLayout:
    header: int | None
    """The header's place among the rows."""
    skipped: int
    """Rows above the first row of data, the header among them."""
    names: list[str]
    """In lower case. A column without one is called by its number, as in `column2`."""
    named: int
    """Columns up to the last that has a name, or without a header any cell."""
    decimal: str | None


def find_layout(file: str, rows: Sequence[TextRow], wanted: Collection[str]) -> TextLayout:
    """The header is the row that has the `wanted` names, or else the last one above the data."""
    header = _header_with(rows, wanted)
    if header is None:
        header, first = _header_above_data(file, rows)
    else:
        first = header + 1
    first = next((i for i in range(first, len(rows)) if _has_value(rows[i])), len(rows))
    if first == len(rows):
        raise UserError(f"{file} has no rows below its header")

    _check_nothing_above(file, rows, header, first)
    names = [] if header is None else list(map(name_of, rows[header]))
    named = _width(names) or max(map(_width, filter(_has_value, rows[first:])))
    names += [""] * (max(map(len, rows[first:])) - len(names))
    names = [name or f"column{number}" for number, name in enumerate(names, start=1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{file} has two columns called {twice[0]}; rename one")
    return TextLayout(header, first, names, named, find_decimal(chain(*rows[first:])))


def find_decimal(cells: Iterable[str]) -> str | None:
    """The mark that most of those numbers have which can be read in one way only."""
    votes: Counter[str] = Counter()
    for cell in cells:
        votes.update(mark for mark, pattern in _MARKS.items() if pattern.fullmatch(cell))
    return votes.most_common(1)[0][0] if votes else None


def split_rows(lines: Sequence[str], separator: str) -> list[TextRow]:
    """A cell in quotes may span lines."""
    if separator == BLANKS:
        return [line.split() if line.strip(" ,;\t") else [] for line in lines]
    rows = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def find_separator(lines: Sequence[str]) -> str:
    content = [line for line in lines if line.strip(" ,;\t") and not line.startswith("#")]
    sample = content[-_SNIFFED_LINES:]  # far from any title
    text = "\n".join(sample).replace("\0", "")  # CleverCSV raises on a NUL
    dialect = clevercsv.Sniffer().sniff(text, delimiters=list(",;\t|"))
    separator = dialect.delimiter if dialect else ""
    rows = [split_rows([line], separator or ",")[0] for line in sample]
    parts_most_lines = 2 * sum(len(row) > 1 for row in rows) > len(rows)
    if parts_most_lines and not _are_decimal_commas(rows):
        return separator or ","
    return BLANKS


def _are_decimal_commas(rows: Sequence[TextRow]) -> bool:
    """Parted by commas, `1 0,5 2,25` has cells of two numbers."""
    cells = rows[len(rows) // 2][1:-1]
    return bool(cells) and all(re.fullmatch(r"\d+( +-?\d+)+", cell) for cell in cells)


def _header_with(rows: Sequence[TextRow], wanted: Collection[str]) -> int | None:
    for number, row in enumerate(rows if wanted else ()):
        if set(wanted) <= set(map(name_of, row)):
            return number
    return None


def _check_nothing_above(
    file: str, rows: Sequence[TextRow], header: int | None, first: int
) -> None:
    width = _width(rows[first])
    if width < 3:  # a line such as `Site, 7` would look like data
        return
    for number, row in enumerate(rows[:first], start=1):
        is_heading = number - 1 == header or _numbers_the_columns(row)
        if _width(row) == width and _is_data(row, width) and not is_heading:
            raise UserError(
                f"{file}, row {number}: it looks like data, but the table begins in row "
                f"{first + 1}; move the header to the top, or remove the row"
            )


def _header_above_data(file: str, rows: Sequence[TextRow]) -> tuple[int | None, int]:
    """The header, if there is one, and the row from which data may begin."""
    filled = [number for number, row in enumerate(rows) if any(row)]
    widths = [_width(rows[number]) for number in filled if _has_value(rows[number])]
    width = mode(widths) if widths else 0
    for place, number in enumerate(filled):
        if _numbers_the_columns(rows[number]):
            return None, number + 1
        if all(_is_data(rows[following], width) for following in filled[place : place + 3]):
            above = [
                n for n in filled[:place] if _count(rows[n]) >= max(2, _count(rows[number]) - 1)
            ]
            if above and not rows[above[-1]][0].startswith("#"):
                return above[-1], above[-1] + 1
            return None, number
    raise UserError(f"{file} has no rows of numbers; check the file, data.format and data.encoding")


def _numbers_the_columns(row: TextRow) -> bool:
    """As pandas does, for want of names."""
    return len(row) > 3 and row == [str(number) for number in range(len(row))]


def _has_value(row: TextRow) -> bool:
    return any(map(_VALUE.match, row)) and not row[0].startswith("#")


def _is_data(row: TextRow, width: int) -> bool:
    """It has a value, and either starts with one and is as wide as the table, or has few words."""
    words = sum(not (cell in GAPS or _VALUE.match(cell)) for cell in row)
    spans_the_table = _width(row) == width and bool(_VALUE.match(row[0])) if row else False
    return _has_value(row) and (spans_the_table or 2 * words <= _count(row))


def _count(row: TextRow) -> int:
    return sum(map(bool, row))


def _width(row: TextRow) -> int:
    """Up to its last cell that is not empty."""
    return max((number for number, cell in enumerate(row, start=1) if cell), default=0)
