"""An ONNX graph as the layers append themselves to it. `export/onnx_model.py` writes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from searchrun_trainer.portable.arrays import Array

Attribute = int | str | Sequence[int]


@dataclass(frozen=True)
class OnnxNode:
    operation: str
    constants: tuple[Array, ...]
    """Its inputs after the first, which is the output of the node before it."""
    attributes: Mapping[str, Attribute]
    output: int = 0
    """Which of its outputs goes on."""
    earlier: tuple[int, ...] = ()
    """The nodes whose outputs it takes before all other inputs."""


class OnnxGraph:
    """A sequence is (batch, time, channel), except between `then_channels_first` operations."""

    def __init__(self) -> None:
        self.nodes: list[OnnxNode] = []
        self._channels_first = False

    def then(
        self, operation: str, *constants: Array, output: int = 0, **attributes: Attribute
    ) -> None:
        self._turn(channels_first=False)
        self.nodes.append(OnnxNode(operation, constants, attributes, output))

    def then_channels_first(
        self, operation: str, *constants: Array, **attributes: Attribute
    ) -> None:
        """For ONNX's convolutions and poolings, which take (batch, channel, time)."""
        self._turn(channels_first=True)
        self.nodes.append(OnnxNode(operation, constants, attributes))

    def then_append_to(self, node: int) -> None:
        """That node's features, and then the latest ones."""
        self.nodes.append(OnnxNode("Concat", (), {"axis": 1}, earlier=(node,)))

    def _turn(self, channels_first: bool) -> None:
        if channels_first != self._channels_first:
            self.nodes.append(OnnxNode("Transpose", (), {"perm": (0, 2, 1)}))
            self._channels_first = channels_first
