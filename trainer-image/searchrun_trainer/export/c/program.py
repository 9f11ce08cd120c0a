"""A model's C while it is put together. It counts what is added, and needs no weights for that."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from searchrun.api.base import UserError
from searchrun.api.firmware.parts import Parts, WeightType
from searchrun.api.layers import Network
from searchrun_trainer.export.c.literals import BYTES, CType, as_array
from searchrun_trainer.export.c.state import Struct
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.limits import OK

_REASON_BYTES = 48  # at least, so that a count does not depend on the digits in a text
# A compiler fits a kernel to its only caller's settings. With a second, it must be general.
_SHARED_KERNELS = {
    "window_shape": "several_windows",
    "regression": "several_regressions",
    "lag_inputs": "several_lags",
}


class Constant(NamedTuple):
    ctype: CType
    name: str
    values: Array

    def __str__(self) -> str:
        return as_array(self.ctype, self.name, self.values)


@dataclass(frozen=True)
class Target:
    """What a model is compiled with, besides its description."""

    networks: Mapping[str, Network]
    weights: WeightType

    def network(self, name: str, window: int, channels: int, outputs: int) -> Network:
        """Of another shape, it would read past its input."""
        network = self.networks[name]
        if (network.window, network.channels, network.outputs) != (window, channels, outputs):
            raise UserError(f"the network {name} is another model's; export the model again")
        return network


class Program:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.definitions: list[str] = []
        self.network_functions: dict[str, str] = {}
        """By their networks' names. They are written last, from the weights."""
        self.reasons = {"OK": OK}
        """Those that it can give, by their names in C."""
        self.context: dict[str, object] = {}
        """What the templates are filled with."""
        self.state = Struct("model_state")
        self.seen = Struct("model_seen")
        """The part of the state that is put back when the latest row is written again."""
        self._parts = Parts()
        self._constants: dict[tuple[str, CType, bytes], Constant] = {}
        self._structs: dict[tuple[str, str], str] = {}
        self._names: set[str] = set()

    @property
    def constants(self) -> list[Constant]:
        return list(self._constants.values())

    @property
    def parts(self) -> Parts:
        texts = (len(text.encode(errors="replace")) + 1 for text in self.reasons.values())
        return self._parts + Parts(
            flash_bytes=sum(max(size, _REASON_BYTES) for size in texts),
            state_bytes=self.state.bytes + self.state.alignment,
            row_bytes=self.state.bytes_of("MODEL_ROWS"),
            input_row_bytes=self.state.bytes_of("MODEL_INPUT_ROWS"),
        )

    def count(self, parts: Parts) -> None:
        self._parts += parts

    def use(self, *kernels: str, operations: int = 0) -> None:
        self.count(Parts(kernels=kernels, operations=operations))

    def array(
        self, name: str, values: ArrayLike, ctype: CType = "float", counted: bool = True
    ) -> str:
        """Its name in C. Equal arrays of one name are there once.

        One that is not `counted` here has been counted from the genes.
        """
        numbers = np.asarray(values, float)
        if not numbers.size:
            return "NULL"
        key = name, ctype, numbers.tobytes()
        if key not in self._constants:
            self._constants[key] = Constant(ctype, self.fresh(name), numbers)
            self.count(Parts(flash_bytes=counted * BYTES[ctype] * numbers.size))
        return self._constants[key].name

    def struct(self, ctype: str, name: str, **fields: object) -> str:
        """A pointer to it. Fields that are NULL are left out, so the type need not have them."""
        lines = "".join(
            f"    .{key} = {value},\n" for key, value in fields.items() if value != "NULL"
        )
        if (ctype, lines) not in self._structs:
            name = self._structs[ctype, lines] = self.fresh(name)
            if ctype in _SHARED_KERNELS and sum(kind == ctype for kind, _ in self._structs) > 1:
                self.use(_SHARED_KERNELS[ctype])
            self.definitions.append(f"static const {ctype} {name} = {{\n{lines}}};")
        return f"&{self._structs[ctype, lines]}"

    def function(self, result: str, name: str, parameters: str, lines: Iterable[str]) -> str:
        """Its name in C."""
        name = self.fresh(name)
        self.definitions.append(function_text(result, name, parameters, lines))
        return name

    def fresh(self, name: str) -> str:
        """With a number that no other name has, and so none in the templates."""
        number = 1
        while f"{name}_{number}" in self._names:
            number += 1
        self._names.add(f"{name}_{number}")
        return f"{name}_{number}"


def function_text(result: str, name: str, parameters: str, lines: Iterable[str]) -> str:
    body = "".join(f"    {line}\n" for line in lines)
    return f"OWN_FRAME static {result} {name}({parameters})\n{{\n{body}}}"
