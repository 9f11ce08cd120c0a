"""An exported folder in use where SearchRun is not installed: from a program, or as a script."""

import csv
import json
import sys
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from numpy.typing import ArrayLike

from .model import DESCRIPTION_FILE, Model, Networks, PredictionRow, parse_model
from .output import write_rows
from .plain_table import PlainTable
from .runtimes import load_networks

_USAGE = """Predicts with the model in this folder, as `searchrun predict` does. It needs NumPy, and
ai-edge-litert, onnxruntime or Keras. It reads plain comma-separated tables, with ISO dates or
numbers as time, and refuses any other."""


@dataclass(frozen=True)
class Predictor:
    model: Model
    networks: Networks

    def predict_latest(
        self,
        columns: Mapping[str, ArrayLike],
        events: Mapping[str, ArrayLike] | None = None,
        within: str | float | None = None,
    ) -> list[PredictionRow]:
        """From each column's cells, as numbers or text, by the column's name.

        Raises a ValueError that says why, if they cannot be read.
        """
        spelling = self.model.inputs.spelling
        table = PlainTable("readings", dict(columns), spelling)
        event_table = None if events is None else PlainTable("events", dict(events), spelling)
        model = self.model.with_options(None, within)
        return model.predict_table(self.networks, table, event_table, every=False)


def load_model(folder: str | Path, runtime: str | None = None) -> Predictor:
    """`runtime` is litert, onnx or keras. If left out, the first of those two that is installed."""
    model = parse_model(json.loads(Path(folder, DESCRIPTION_FILE).read_bytes()))
    runtime = runtime or ("litert" if find_spec("ai_edge_litert") else "onnx")
    return Predictor(model, load_networks(Path(folder), runtime, model))


def main(folder: Path, arguments: Sequence[str]) -> int:
    parser = ArgumentParser(prog="predict.py", description=_USAGE)
    parser.add_argument("readings", type=Path)
    parser.add_argument("runtime", nargs="?", choices=["litert", "onnx", "keras"])
    parser.add_argument("--events", type=Path, help="today's table of events, if the run had one")
    parser.add_argument("--all", action="store_true", help="for every reading, not only the last")
    parser.add_argument("--level", type=float, help="of a forecast's interval, in percent; else 90")
    parser.add_argument("--within", help="adds the risk of a failure in this time, such as 30d")
    options = parser.parse_args(arguments)
    try:
        predictor = load_model(folder, options.runtime)
        model = predictor.model.with_options(options.level, options.within)
        table = PlainTable.read(options.readings, model.inputs)
        events = PlainTable.read(options.events, model.inputs) if options.events else None
        rows = model.predict_table(predictor.networks, table, events, options.all)
    except (ValueError, OSError, ImportError, csv.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return write_rows(model, rows, table.omissions)
