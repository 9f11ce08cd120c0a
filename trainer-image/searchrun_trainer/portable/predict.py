"""Predicts with the model in this folder: python predict.py READINGS.csv [litert|onnx|keras]

It needs NumPy, and ai-edge-litert, onnxruntime or Keras. The readings are a comma-separated table
with a header, ISO dates or numbers as time, and empty cells for gaps, or else C-MAPSS text.
`searchrun predict` reads other tables too.
"""

import csv
import json
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

Array = np.typing.NDArray[Any]
Network = Callable[[Array], Array]


def load_network(folder: Path, runtime: str) -> Network:
    """From windows, as (window, step, channel), to outputs, as (window, output)."""
    if runtime == "keras":
        model = import_module("keras").saving.load_model(folder / "model.keras")
        return lambda windows: np.asarray(model(windows))
    if runtime == "onnx":
        onnx = import_module("onnxruntime")
        options = onnx.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnx.InferenceSession(str(folder / "model.onnx"), options)
        return lambda windows: session.run(None, {"window": windows})[0]
    lite = import_module("ai_edge_litert.interpreter").Interpreter(str(folder / "model.tflite"))
    lite.allocate_tensors()
    source, target = lite.get_input_details()[0]["index"], lite.get_output_details()[0]["index"]

    def run(window: Array) -> Any:
        lite.set_tensor(source, window[None])
        lite.invoke()
        return lite.get_tensor(target)[0]

    return lambda windows: np.array([run(window) for window in windows])


def read_columns(path: Path, how: dict[str, Any]) -> dict[str, Array]:
    """Each column's cells, as text, by its name as `preprocessing.json` spells it."""
    text = normalize("NFKC", path.read_text("utf-8-sig"))
    rows = [row for row in csv.reader(text.splitlines()) if any(row)]
    if how.get("columns") and len(rows[0]) == 1:
        rows = [how["columns"], *(row[0].split() for row in rows)]
    elif "column1" in how["time"] and rows[0][0][:1].isdigit():
        rows = [[f"column{number + 1}" for number in range(len(rows[0]))], *rows]
    columns = zip(*rows, strict=True)
    return {" ".join(name.split()).casefold(): np.array(cells) for name, *cells in columns}


def read_time(columns: dict[str, Array], how: dict[str, Any]) -> Array:
    """As numbers; a date as Unix seconds. Several columns are a year, a month, a day and so on."""
    first, *rest = (columns[name] for name in how["time"])
    for mark, cells in zip("--T::", rest, strict=False):
        first = first + ("T" if ":" in cells[0] else mark) + np.char.zfill(cells, 2)
    try:
        return first.astype(np.float64)
    except ValueError:
        return first.astype("datetime64[ms]").astype(np.float64) / 1000


def as_cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads it."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return f"{value:.7g}" if isinstance(value, float | np.floating) else value


def write_time(time: float, dated: bool) -> object:
    if not dated:
        return int(time) if time.is_integer() else float(time)
    return str(np.datetime64(round(time), "s")).removesuffix("T00:00:00")


def main(path: str, runtime: str = "") -> None:
    folder = Path(__file__).parent
    task, how = import_module("task"), json.loads((folder / "preprocessing.json").read_bytes())
    runtime = runtime or ("litert" if find_spec("ai_edge_litert") else "onnx")
    network = load_network(folder, runtime) if how["network"] else None
    columns = read_columns(Path(path), how)
    try:
        rows = task.predict_latest(how, network, read_time(columns, how), columns)
    except KeyError as name:
        sys.exit(f"{path} has no column {name}")
    write_rows(rows, task.HEADER, how["dated"])


def write_rows(rows: list[list[Any]], header: tuple[str, ...], dated: bool) -> None:
    writer, time = csv.writer(sys.stdout, lineterminator="\n"), header.index("time")
    writer.writerow(header)
    for row in rows:
        row[time] = write_time(float(row[time]), dated)
        writer.writerow(map(as_cell, row))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
