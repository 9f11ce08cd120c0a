"""What a model's C is made of, in a form that adds up."""

from typing import Annotated, Literal

from pydantic import AfterValidator, NonNegativeInt

from searchrun.api.base import Schema, UserError
from searchrun.api.firmware.kernels import ERRNO_BYTES, KERNELS
from searchrun.api.objectives import FLASH_BYTES, OPERATIONS, RAM_BYTES, Metrics

WeightType = Literal["float32", "int8"]

FLOAT_BYTES = 4
# An operation is a multiply-add with its loads. These cost as much as several.
HISTORY_READ = 3
LIBM_CALL = 15


class NotCompilableError(UserError):
    """A model has a part for which there is no C. It then has no footprint either."""


class Footprint(Schema):
    flash_bytes: NonNegativeInt
    """Of the compiled `model.c` with all that it needs of the C library, on a Cortex-M4."""
    ram_bytes: NonNegativeInt
    """Its state and its deepest stack."""
    operations: NonNegativeInt
    """Multiply-adds, or their worth, for one reading and one prediction."""

    @classmethod
    def of(cls, counts: Metrics) -> "Footprint | None":
        if FLASH_BYTES not in counts:
            return None
        flash, ram, operations = (int(counts[n]) for n in (FLASH_BYTES, RAM_BYTES, OPERATIONS))
        return cls(flash_bytes=flash, ram_bytes=ram, operations=operations)

    @property
    def counts(self) -> Metrics:
        return {
            FLASH_BYTES: self.flash_bytes,
            RAM_BYTES: self.ram_bytes,
            OPERATIONS: self.operations,
        }

    def __str__(self) -> str:
        return (
            f"{self.flash_bytes:,} bytes of flash, {self.ram_bytes:,} bytes of RAM, "
            f"{self.operations:,} operations a prediction"
        )


def _known_kernel(name: str) -> str:
    if name not in KERNELS:
        raise ValueError("no such kernel")
    return name


class Parts(Schema):
    """In a sum, members share the kernels, the history and the stack."""

    kernels: tuple[Annotated[str, AfterValidator(_known_kernel)], ...] = ()
    flash_bytes: NonNegativeInt = 0
    """Besides the kernels: constants, and the calls that pass them."""
    state_bytes: NonNegativeInt = 0
    """Besides the history."""
    rows: NonNegativeInt = 0
    """Of the history."""
    row_bytes: NonNegativeInt = 0
    input_rows: NonNegativeInt = 0
    """Of a forecast's side inputs, of which it needs fewer."""
    input_row_bytes: NonNegativeInt = 0
    stack_bytes: NonNegativeInt = 0
    """Besides the kernels' own."""
    operations: NonNegativeInt = 0

    def __add__(self, other: "Parts") -> "Parts":
        return Parts.model_construct(
            kernels=tuple(sorted({*self.kernels, *other.kernels})),
            flash_bytes=self.flash_bytes + other.flash_bytes,
            state_bytes=self.state_bytes + other.state_bytes,
            rows=max(self.rows, other.rows),
            row_bytes=self.row_bytes + other.row_bytes,
            input_rows=max(self.input_rows, other.input_rows),
            input_row_bytes=self.input_row_bytes + other.input_row_bytes,
            stack_bytes=max(self.stack_bytes, other.stack_bytes),
            operations=self.operations + other.operations,
        )

    def called_with(self, numbers: int) -> "Parts":
        """From a function that keeps this many numbers on its stack."""
        return self.replace(stack_bytes=self.stack_bytes + FLOAT_BYTES * numbers)

    @property
    def static_bytes(self) -> int:
        """Of RAM. Each history has a spare row, so that its latest can be written again."""
        history = (self.rows + 1) * self.row_bytes + (self.input_rows + 1) * self.input_row_bytes
        return self.state_bytes + history + ERRNO_BYTES * ("errno" in self.kernels)

    @property
    def footprint(self) -> Footprint:
        kernels = [KERNELS[name] for name in self.kernels]
        stack = self.stack_bytes + max(kernel.stack_bytes for kernel in kernels)
        return Footprint(
            flash_bytes=self.flash_bytes + sum(kernel.code_bytes for kernel in kernels),
            ram_bytes=self.static_bytes + stack,
            operations=self.operations,
        )
