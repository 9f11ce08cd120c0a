"""Finding a text table's separator, header and decimal mark from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from searchrun.api.base import UserError

Row = list[str]

BLANKS = r"\s+"
_DIGIT_FIRST = re.compile(r"[-+\u2212]?[.,]?\d")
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
    separator: str
    skipped: int
    """Lines above the first row of data."""
    names: list[str]
    """In lower case. A column without one is called by its number, as in `column2`."""
    named: int
    """Columns up to the last that has a name."""
    decimal: str | None


def name_of(cell: object) -> str:
    return " ".join(normalize("NFKC", str(cell)).split()).casefold()


def find_layout(file: str, lines: Sequence[str], wanted: Collection[str]) -> TextLayout:
    """The header is the row that has the `wanted` names, or else the last one above the data."""
    separator = _find_separator(lines)
    rows = [_split(line, separator) for line in lines]
    header = next(
        (i for i, row in enumerate(rows) if wanted and {*wanted} <= {*map(name_of, row)}), None
    )
    if header is None:
        header = _header_above_data(file, rows)
    after = 0 if header is None else header + 1
    first = next((i for i in range(after, len(rows)) if _is_data(rows[i], header is None)), None)
    if first is None:
        raise UserError(f"{file} has no rows below its header")

    names = [] if header is None else list(map(name_of, rows[header]))
    width = max(len(names), *map(len, rows[first:]))
    named = max((i + 1 for i, name in enumerate(names) if name), default=width)
    names = [name or f"column{i + 1}" for i, name in enumerate(names + [""] * (width - len(names)))]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{file} has two columns called {twice[0]}; rename one")
    decimal = find_decimal(cell for row in rows[first:] for cell in row)
    return TextLayout(separator, first, names, named, decimal)


def find_decimal(cells: Iterable[str]) -> str | None:
    """The mark that most of those numbers have which can be read in one way only."""
    votes: Counter[str] = Counter()
    for cell in cells:
        votes.update(mark for mark, pattern in _MARKS.items() if pattern.fullmatch(cell))
    return votes.most_common(1)[0][0] if votes else None


def _split(line: str, separator: str) -> Row:
    if separator == BLANKS:
        return line.split()
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


def _find_separator(lines: Sequence[str]) -> str:
    """The first that parts most lines. A comma comes late, since it may be a decimal one."""
    content = [line for line in lines if line.strip() and not line.startswith("#")]
    for separator in ("\t", ";", "|", ",", BLANKS):
        if 2 * sum(len(_split(line, separator)) > 1 for line in content) > len(content):
            return separator
    return ","


def _is_data(row: Row, mostly: bool = True) -> bool:
    cells = [cell for cell in row if cell]
    numeric = sum(bool(_DIGIT_FIRST.match(cell)) for cell in cells)
    return (
        bool(numeric) and not row[0].startswith("#") and (2 * numeric >= len(cells) or not mostly)
    )


def _header_above_data(file: str, rows: Sequence[Row]) -> int | None:
    filled = [i for i, row in enumerate(rows) if any(row)]
    for place, number in enumerate(filled):
        if all(_is_data(rows[i]) for i in filled[place : place + 3]):
            width = sum(map(bool, rows[number]))
            above = [i for i in filled[:place] if sum(map(bool, rows[i])) >= max(2, width - 1)]
            return above[-1] if above and not rows[above[-1]][0].startswith("#") else None
    raise UserError(f"{file} has no rows of numbers; check the file, data.format and data.encoding")
