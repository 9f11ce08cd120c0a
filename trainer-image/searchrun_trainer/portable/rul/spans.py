"""Lengths of time, as users write them, in the units of a fleet's labels."""

import re

from ..bins import SECONDS
from ..spelling import Spelling
from ..zones import DAY

_SPAN = re.compile(r"(\d+(?:\.\d*)?|\.\d+)([smhdw]?)")


def read_span(span: str | float, spelling: Spelling, field: str) -> float:
    """`30d` where times are dates, and otherwise a number in the times' units.

    Raises a ValueError that names the `field`.
    """
    dated, unix = spelling.time_form != "number", spelling.time_form == "unix"
    number, unit = span, ""
    if isinstance(span, str) and (match := _SPAN.fullmatch(span)):
        number, unit = float(match[1]), match[2]
    if not isinstance(number, str):
        if dated and (unit or unix):
            return number * SECONDS[unit or "s"] / DAY
        if not (dated or unit):
            return number
    kind, example = ("dates", "30d") if dated else ("numbers", "125")
    raise ValueError(f"its times are {kind}, so give {field} in the form {example}")
