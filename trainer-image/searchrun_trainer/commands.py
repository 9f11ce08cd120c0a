"""`python -m searchrun_trainer.commands JSON`: a command on exported models.

They run this package's code on the folder's numbers, never the folder's own scripts.
"""

import signal
import sys
from pathlib import Path

from pydantic import TypeAdapter

from searchrun.api.base import UserError
from searchrun.api.commands import Command, ModelOnData, Predict, SpecForRefit
from searchrun.store.base import StoreError
from searchrun_trainer.export.reading import read_model
from searchrun_trainer.pipeline import LoadedModel, pipeline_of
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.output import write_rows
from searchrun_trainer.portable.runtimes import load_networks


def main(command: Command) -> int:
    """Returns the exit code."""
    match command:
        case Predict():
            return _predict(command)
        case SpecForRefit():
            model, networks, spec = _load(command.model)
            print(pipeline_of(model.kind).spec_for_refit(model, networks, spec).model_dump_json())
    return 0


def _predict(command: Predict) -> int:
    model, networks, spec = _load(command.model)
    try:
        model = model.with_options(command.level, command.within)
    except ValueError as error:
        raise UserError(str(error)) from None
    omissions = Omissions()
    rows = pipeline_of(model.kind).predict(model, networks, spec, command.every, omissions)
    return write_rows(model, rows, omissions)


def _load(given: ModelOnData) -> LoadedModel[Model]:
    model = read_model(folder := Path(given.folder))
    return LoadedModel(model, load_networks(folder, "onnx", model), given.spec)


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as `head` may stop early
    try:
        sys.exit(main(TypeAdapter(Command).validate_json(sys.argv[1])))
    except (UserError, StoreError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
