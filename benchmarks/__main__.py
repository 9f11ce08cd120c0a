"""`python -m benchmarks [--gpu] [SECTION...]` measures, and rewrites the tables in the docs."""

import argparse
from unittest import SkipTest

from benchmarks import (
    accuracy,
    censoring,
    commands,
    extrapolation,
    folds,
    footprint,
    forecasts,
    long_runs,
    planning,
    pods,
    preparing,
    race,
    radon_paper,
    scale,
    steps,
    trials,
    unfit,
)
from benchmarks.common import Bench
from benchmarks.custom import frugality, machinery
from benchmarks.firmware import random_models, turbofans
from tests.generated import fill
from tests.testbed.programs import ROOT

SECTIONS = {
    "cmapss": accuracy.cmapss,
    "fleets": accuracy.fleets,
    "laws": censoring.laws,
    "watched": censoring.watched_engines,
    "risk": planning.risks_and_alarms,
    "noise": planning.noise,
    "series": forecasts.series,
    "known": forecasts.known_ahead,
    "panels": forecasts.panels,
    "many-series": commands.many_series,
    "statuses": unfit.statuses,
    "radon-paper": radon_paper.table_two,
    "race": race.race,
    "random": race.random_search,
    "bayesian": race.bayesian,
    "optuna": frugality.beside_optuna,
    "algorithms": frugality.algorithms,
    "slots": machinery.busy_slots,
    "proposals": machinery.proposals,
    "checkpoint": machinery.large_checkpoint,
    "c-agreement": random_models.agreement,
    "c-counts": random_models.counts,
    "c-turbofans": turbofans.turbofans,
    "folds": folds.sixty_candidates,
    "throughput": steps.throughput,
    "shapes": steps.shapes,
    "trial": trials.whole_trial,
    "forecast-trial": trials.forecast_trial,
    "agreement": trials.agreement,
    "workers": footprint.workers,
    "commands": commands.every_command,
    "memory": footprint.memory,
    "preparing": preparing.large_files,
    "pods": pods.packing,
    "operator": scale.operator,
    "long-runs": long_runs.long_runs,
    "extrapolation": extrapolation.accuracy,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument("--gpu", action="store_true", help="train on a GPU, and leave the docs alone")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"no section {', '.join(unknown)}; there are {', '.join(SECTIONS)}")

bench = Bench(gpus=int(options.gpu))
for name in options.sections or SECTIONS:
    try:
        text = f"{SECTIONS[name](bench)}\n\nMeasured on {bench.hardware}.\n"
    except SkipTest as reason:
        print(f"## {name}\n\nSkipped: {reason}\n", flush=True)
        continue
    print(f"## {name}\n\n{text}", flush=True)
    for page in () if options.gpu else (ROOT / "docs").glob("*.md"):
        if f"<!-- {name}: generated -->" in page.read_text():
            page.write_text(fill(page.read_text(), name, text))
