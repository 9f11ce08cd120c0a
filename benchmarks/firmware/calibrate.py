"""`python -m benchmarks.firmware.calibrate` fits the kernels' sizes, and rewrites their table.

The sizes are the least with which no random model's count is below what was linked. A margin is
added, for the models that were not drawn.
"""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

from benchmarks.firmware.linking import Measured, link_random_models
from searchrun.api.firmware import kernels
from searchrun.api.firmware.kernels import KERNELS

_SEEDS = (100, 101)  # the tests and the docs have others
_FLASH_MARGIN, _STACK_MARGIN = 1.045, 24


def _code_sizes(models: Sequence[Measured]) -> dict[str, float]:
    uses = np.array([[name in each.parts.kernels for name in KERNELS] for each in models], float)
    linked = np.array([each.linked.flash_bytes for each in models])
    constants = np.array([each.parts.flash_bytes for each in models])
    shares = (uses / linked[:, None]).sum(axis=0) + 1e-6
    return dict(zip(KERNELS, linprog(shares, -uses, constants - linked).x, strict=True))


def _stack_depths(models: Sequence[Measured]) -> dict[str, int]:
    """A depth that no kernel has yet goes to the one whose other models it overcounts least."""
    depths = dict.fromkeys(KERNELS, 0)
    seen = [
        (each.linked.ram_bytes - each.parts.static_bytes - each.parts.stack_bytes, each)
        for each in models
        if each.linked.ram_bytes
    ]

    def overcount(name: str, depth: int) -> float:
        users = [(own, each) for own, each in seen if name in each.parts.kernels]
        return sum((max(depth - own, 0) / each.linked.ram_bytes) ** 2 for own, each in users)

    for depth, model in sorted(seen, key=lambda pair: -pair[0]):
        if depth > max(depths[name] for name in model.parts.kernels):
            depths[min(model.parts.kernels, key=partial(overcount, depth=depth))] = depth
    return depths


def calibrate(models: Sequence[Measured]) -> None:
    code, stack = _code_sizes(models), _stack_depths(models)
    path = Path(kernels.__file__)
    text = path.read_text()
    for name in KERNELS:
        sizes = round(_FLASH_MARGIN * code[name]), stack[name] and stack[name] + _STACK_MARGIN
        text = re.sub(rf'"{name}": Kernel\(.*\)', '"{}": Kernel({}, {})'.format(name, *sizes), text)
    path.write_text(text)


if __name__ == "__main__":
    calibrate([each for seed in _SEEDS for each in link_random_models(seed, variations=True)])
