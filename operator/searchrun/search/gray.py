"""A candidate as a string of Gray-coded bits, in which neighbouring values differ by one bit."""

from collections.abc import Sequence
from itertools import accumulate, islice
from operator import xor

from searchrun.search.space import Candidate

Bits = tuple[int, ...]


def width(size: int) -> int:
    """The bits that a gene of this many values needs: ceil(log2(size))."""
    return (size - 1).bit_length()


def encode(candidate: Candidate, sizes: Sequence[int]) -> Bits:
    bits: list[int] = []
    for position, size in zip(candidate, sizes, strict=True):
        code = position ^ (position >> 1)
        bits += [(code >> place) & 1 for place in reversed(range(width(size)))]
    return tuple(bits)


def decode(bits: Sequence[int], sizes: Sequence[int]) -> Candidate:
    """Spare codes fold back from the last value, so no value has more than two codes."""
    rest, positions = iter(bits), []
    for size in sizes:
        code = 0
        for digit in accumulate(islice(rest, width(size)), xor):
            code = 2 * code + digit
        positions.append(min(code, 2 * size - 1 - code))
    return tuple(positions)
