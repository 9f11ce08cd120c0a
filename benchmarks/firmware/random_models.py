"""Random models of every kind: whether their C agrees with Python, and with its count."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from benchmarks.common import Bench, scratch, table
from benchmarks.firmware.linking import link_random_models
from tests.firmware.cases import CASES
from tests.firmware.models import PreparedCase
from tests.firmware.streams import session_of

_SEEDS = (1, 2)
_TOLERANCE = 1e-3
_RANKED = 20


def agreement(bench: Bench) -> str:
    rows = []
    for task, is_fleet in (("`rul`", True), ("`forecast`", False)):
        counts, distances = Counter[str](), []
        for name, seed in ((n, s) for n in CASES for s in _SEEDS if CASES[n].is_fleet == is_fleet):
            with scratch() as folder:
                case = PreparedCase(name, folder, seed)
                for specimen in case.specimens():
                    device, _, networks = specimen.compile(folder / specimen.name)
                    session = session_of(case, specimen.model, networks)
                    differing, own = session.misses(device.on_host(session.script))
                    distances += own.tolist()
                    withheld = len(own) - session.statuses.count("ok")
                    counts.update(models=1, withheld=withheld, differing=len(differing))
        beyond = int(np.sum(np.array(distances) > _TOLERANCE))
        numbers = counts["models"], len(distances), counts["withheld"], counts["differing"], beyond
        rows.append([task, *(f"{number:,}" for number in numbers), f"{max(distances):.1e}"])
    header = ["Task", "Models", "Predictions", "Of those, withheld", "Another status"]
    return table([*header, "Off by over 0.001 of the range", "The most"], rows)


def counts(bench: Bench) -> str:
    models = list(link_random_models(_SEEDS[0]))
    rows = []
    for title, name in (("Flash", "flash_bytes"), ("RAM", "ram_bytes")):
        linked = np.array([getattr(each.linked, name) for each in models])
        ratios = np.array([getattr(each.counted, name) for each in models]) / linked
        far = ratios > 1.15
        shown = [f"{ratio:.2f}" for ratio in np.quantile(ratios, (0, 0.5, 1))]
        beyond = f"{far.sum()}, of {_span(linked[far])} bytes" if far.any() else "0"
        rows.append([title, _span(linked), *shown, int((ratios < 1).sum()), beyond])
    header = ["", "Linked, in bytes", "Count to that: least", "Median", "Most", "Undercounted"]
    sizes = table([*header, "Over by more than 15%"], rows)
    ranks = [[name, f"{_rank_correlation(name):.3f}"] for name in ("regimes", "hours", "shops")]
    overall = spearmanr(
        [m.counted.operations for m in models], [m.linked.instructions for m in models]
    )
    ranks.append([f"all {len(models)} models above", f"{overall.statistic:.3f}"])
    header = [f"{_RANKED} random networks on the case", "Spearman, operations with instructions"]
    return f"{sizes}\n\n{table(header, ranks)}"


def _rank_correlation(name: str) -> float:
    with scratch() as folder:
        case, specimens = PreparedCase(name, folder, _SEEDS[1]), []
        while len(specimens) < _RANKED:
            specimens += case.candidates()
        pairs = []
        for number, specimen in enumerate(specimens[:_RANKED]):
            device, _, networks = specimen.compile(folder / str(number))
            script = session_of(case, specimen.model, networks, ("none",), checks=12).script
            pairs.append((specimen.counted.operations, device.linked(script).instructions))
    return spearmanr(*zip(*pairs, strict=True)).statistic


def _span(sizes: Sequence[int]) -> str:
    return f"{min(sizes):,} to {max(sizes):,}"
