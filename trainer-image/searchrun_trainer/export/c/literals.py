"""Numbers and users' text, as C has them."""

import math
import string
import textwrap
from typing import Literal

import numpy as np

from searchrun_trainer.portable.arrays import Array

CType = Literal["double", "float", "int32_t", "uint32_t", "int16_t", "int8_t", "uint8_t"]
BYTES: dict[CType, int] = {
    "double": 8,
    "float": 4,
    "int32_t": 4,
    "uint32_t": 4,
    "int16_t": 2,
    "int8_t": 1,
    "uint8_t": 1,
}

_PLAIN = frozenset((string.ascii_letters + string.digits + " _-+.,:;=%[]<>'").encode())
_LARGEST_FLOAT = 3.4e38


def as_float(number: float) -> str:
    if math.isnan(number):
        return "NAN"
    return f"{np.float32(min(max(number, -_LARGEST_FLOAT), _LARGEST_FLOAT))!s}f"


def as_double(number: float) -> str:
    return repr(float(number))


def as_text(text: str) -> str:
    """Any other byte is escaped, so that no text ends its string or makes a trigraph."""
    encoded = text.encode(errors="replace")
    return '"' + "".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in encoded) + '"'


def as_array(ctype: CType, name: str, values: Array) -> str:
    spell = {"float": as_float, "double": as_double}.get(ctype, lambda number: str(int(number)))
    items = ", ".join(map(spell, values.ravel().tolist()))
    opening = f"static const {ctype} {name}[{values.size}] = {{"
    if len(opening) + len(items) < 98:
        return f"{opening}{items}}};"
    lines = textwrap.wrap(items, 96, break_on_hyphens=False)
    return "\n    ".join([opening, *lines]) + "\n};"
