"""`python -m searchrun_trainer.commands COMMAND FOLDER SPEC [LEVEL]`: commands on a model.

They run this package's code on the folder's numbers, never the folder's own scripts.
"""

import signal
import sys
from pathlib import Path

from searchrun.api.base import UserError
from searchrun.api.spec import Spec
from searchrun.store.base import StoreError
from searchrun_trainer.export.reading import read_model
from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.output import write_rows
from searchrun_trainer.portable.runtimes import load_networks


def main(command: str, folder: Path, spec: Spec, level: float | None = None) -> int:
    """`predict` and `predict-all` write CSV, and `spec-for-refit` a spec."""
    model = read_model(folder)
    try:
        model = model if level is None else model.at_level(level)
    except ValueError as error:
        raise UserError(str(error)) from None
    networks = load_networks(folder, "onnx", model)
    pipeline = pipeline_of(model.kind)
    if command == "spec-for-refit":
        print(pipeline.spec_for_refit(model, networks, spec).model_dump_json())
        return 0
    omissions = Omissions()
    rows = pipeline.predict(model, networks, spec, command == "predict-all", omissions)
    return write_rows(model, rows, omissions)


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as `head` may stop early
    command, folder, spec, *level = sys.argv[1:]
    try:
        sys.exit(main(command, Path(folder), Spec.model_validate_json(spec), *map(float, level)))
    except (UserError, StoreError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
