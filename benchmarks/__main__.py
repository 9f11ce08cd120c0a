"""`python -m benchmarks [--gpu] [SECTION...]` measures, and rewrites the tables in the docs."""

import argparse

from benchmarks import extrapolation, footprint, pods, scale, steps, trials
from benchmarks.common import Bench, Unavailable
from tests.generated import fill
from tests.testbed.programs import ROOT

SECTIONS = {
    "throughput": steps.throughput,
    "shapes": steps.shapes,
    "trial": trials.whole_trial,
    "agreement": trials.agreement,
    "workers": footprint.workers,
    "commands": footprint.commands,
    "memory": footprint.memory,
    "pods": pods.packing,
    "operator": scale.operator,
    "extrapolation": extrapolation.accuracy,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument("--gpu", action="store_true", help="train on a GPU, and leave the docs alone")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"no section {', '.join(unknown)}; there are {', '.join(SECTIONS)}")

bench, page = Bench(gpus=int(options.gpu)), ROOT / "docs/performance.md"
for name in options.sections or SECTIONS:
    try:
        text = f"{SECTIONS[name](bench)}\n\nMeasured on {bench.hardware}.\n"
    except Unavailable as reason:
        print(f"## {name}\n\nSkipped: {reason}\n", flush=True)
        continue
    print(f"## {name}\n\n{text}", flush=True)
    if not options.gpu:
        page.write_text(fill(page.read_text(), name, text))
