"""What a reader leaves out of a file, counted, with the reason."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

Omitted = Literal[
    "row", "column", "event", "reading", "prediction", "bin", "series", "sheet", "folder"
]

_MOST_NAMED = 8


@dataclass
class Omission:
    source: str
    kind: Omitted
    reason: str
    count: int = 0
    examples: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        kind = self.kind if self.count == 1 or self.kind == "series" else f"{self.kind}s"
        line = f"{self.source}: {self.count:,} {kind}: {self.reason}"
        if not self.examples:
            return line
        more = ", ..." if len(self.examples) > _MOST_NAMED else ""
        return f"{line} ({', '.join(self.examples[:_MOST_NAMED])}{more})"


class Omissions:
    def __init__(self) -> None:
        self._found: dict[tuple[str, Omitted, str], Omission] = {}

    def add(
        self, source: str, kind: Omitted, reason: str, count: int, examples: Iterable[object] = ()
    ) -> None:
        """Those of one source, kind and reason are counted together."""
        if not count:
            return
        omission = self._found.setdefault((source, kind, reason), Omission(source, kind, reason))
        omission.count += int(count)
        room = _MOST_NAMED + 1 - len(omission.examples)
        omission.examples += [str(example)[:60] for example in islice(examples, room)]

    def __iter__(self) -> Iterator[Omission]:
        return iter(self._found.values())
