"""An exported folder in use where SearchRun is not installed: from a program, or as a script."""

import csv
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .cells import as_text, plain_text
from .model import DESCRIPTION_FILE, InputContract, Model, Networks, PredictionRow, parse_model
from .output import write_rows
from .runtimes import load_networks


@dataclass(frozen=True)
class Predictor:
    model: Model
    networks: Networks

    def predict_latest(self, columns: Mapping[str, ArrayLike]) -> list[PredictionRow]:
        """From each column's cells, as numbers or text, by the column's name."""
        cells = {plain_text(name): as_text(values) for name, values in columns.items()}
        time = _read_time([cells[name] for name in self.model.inputs.time_columns])
        return self.model.predict_latest(self.networks, time, cells)


def load_model(folder: str | Path, runtime: str | None = None) -> Predictor:
    """`runtime` is litert, onnx or keras. If left out, the first of those two that is installed."""
    model = parse_model(json.loads(Path(folder, DESCRIPTION_FILE).read_bytes()))
    runtime = runtime or ("litert" if find_spec("ai_edge_litert") else "onnx")
    return Predictor(model, load_networks(Path(folder), runtime, model))


def main(folder: Path, path: str, runtime: str | None = None) -> None:
    predictor = load_model(folder, runtime)
    columns = _read_columns(Path(path), predictor.model.inputs)
    try:
        rows = predictor.predict_latest(columns)
    except KeyError as name:
        sys.exit(f"{path} has no column {name}")
    write_rows(predictor.model, rows)


def _read_columns(path: Path, inputs: InputContract) -> dict[str, list[str]]:
    text = normalize("NFKC", path.read_text("utf-8-sig"))
    rows = [row for row in csv.reader(text.splitlines()) if any(row)]
    if inputs.headerless_columns and len(rows[0]) == 1:
        rows = [list(inputs.headerless_columns), *(row[0].split() for row in rows)]
    elif "column1" in inputs.time_columns and rows[0][0][:1].isdigit():
        rows = [[f"column{number + 1}" for number in range(len(rows[0]))], *rows]
    return {name: cells for name, *cells in zip(*rows, strict=True)}


def _read_time(columns: list[Array]) -> Array:
    """As numbers; a date as Unix seconds. Several columns are a year, a month, a day and so on."""
    joined, *rest = columns
    for mark, cells in zip("--T::", rest, strict=False):
        joined = joined + ("T" if ":" in cells[0] else mark) + np.char.zfill(cells, 2)
    try:
        return joined.astype(np.float64)
    except ValueError:
        return joined.astype("datetime64[ms]").astype(np.float64) / 1000
