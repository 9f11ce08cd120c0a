"""The structs of a model's state, from which both its header and its size follow."""

import math
from dataclasses import dataclass, field
from typing import Literal

from searchrun_trainer.export.c.literals import BYTES, CType

History = Literal["MODEL_ROWS", "MODEL_INPUT_ROWS"]


@dataclass(frozen=True)
class Field:
    kind: "CType | Struct"
    name: str
    shape: tuple[int, ...] = ()
    history: History | None = None
    """If it has that shape for each row of one."""

    @property
    def bytes(self) -> int:
        """For one row, if it has a history."""
        return math.prod(self.shape) * (
            self.kind.bytes if isinstance(self.kind, Struct) else BYTES[self.kind]
        )

    @property
    def alignment(self) -> int:
        return self.kind.alignment if isinstance(self.kind, Struct) else BYTES[self.kind]

    def __str__(self) -> str:
        ctype = self.kind.name if isinstance(self.kind, Struct) else self.kind
        sizes = (self.history, *self.shape) if self.history else self.shape
        return f"{ctype} {self.name}{''.join(f'[{size}]' for size in sizes)};"


@dataclass
class Struct:
    name: str
    fields: list[Field] = field(default_factory=list)

    def add(
        self,
        kind: "CType | Struct",
        *names: str,
        shape: tuple[int, ...] = (),
        history: History | None = None,
    ) -> None:
        self.fields += [Field(kind, name, shape, history) for name in names]

    @property
    def ordered(self) -> list[Field]:
        """So that no padding lies between them."""
        return sorted(self.fields, key=lambda each: -each.alignment)

    @property
    def alignment(self) -> int:
        return max(each.alignment for each in self.fields)

    @property
    def bytes(self) -> int:
        """Without its histories."""
        return self.alignment * math.ceil(self.bytes_of(None) / self.alignment)

    def bytes_of(self, history: History | None) -> int:
        return sum(each.bytes for each in self.fields if each.history == history)
