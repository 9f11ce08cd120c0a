"""Random models, linked for a Cortex-M4 and run on an emulated one."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from benchmarks.common import CORES, scratch
from searchrun.api.firmware.parts import Footprint, Parts
from tests.firmware.cases import CASES
from tests.firmware.machines import Device, Linked, static_sizes
from tests.firmware.models import PreparedCase
from tests.firmware.streams import session_of
from tests.firmware.variations import varied


@dataclass(frozen=True)
class Measured:
    name: str
    parts: Parts
    counted: Footprint
    """Before training, where it is a candidate."""
    linked: Linked
    """A variation is not run, so it has only its flash."""


def link_random_models(seed: int, variations: bool = False) -> Iterator[Measured]:
    for name in CASES:
        with scratch() as folder, ThreadPoolExecutor(len(CORES)) as pool:
            case = PreparedCase(name, folder, seed)
            specimens, pending = [*case.specimens(), *case.small_ensembles(4)], []
            if variations:
                specimens += [varied(specimen, case.rng) for specimen in specimens]
            for specimen in specimens:
                device, parts, networks = specimen.compile(folder / specimen.name)
                measure = partial(_flash_alone, device)
                if not specimen.name.endswith("-varied"):
                    session = session_of(
                        case, specimen.model, networks, ("none", "shift", "old"), 4
                    )
                    measure = partial(device.linked, session.script)
                pending.append((specimen, parts, pool.submit(measure)))
            for specimen, parts, linked in pending:
                counted = specimen.counted or parts.footprint
                yield Measured(f"{name}, {specimen.name}", parts, counted, linked.result())


def _flash_alone(device: Device) -> Linked:
    return Linked(static_sizes(device.folder)[0], 0, 0)
