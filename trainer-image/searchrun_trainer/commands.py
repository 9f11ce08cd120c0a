"""`python -m searchrun_trainer.commands JSON`: a command on exported models.

They run this package's code on the folder's numbers, never the folder's own scripts.
"""

import signal
import sys
from pathlib import Path

from pydantic import TypeAdapter

from searchrun.api.base import UserError
from searchrun.api.card import read_card
from searchrun.api.commands import Command, Compile, Evaluate, ModelOnData, Predict, SpecForRefit
from searchrun.store.base import StoreError
from searchrun_trainer.data.profile import Profile
from searchrun_trainer.export.reading import read_model
from searchrun_trainer.pipeline import LoadedModel, pipeline_of
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.output import write_rows
from searchrun_trainer.portable.runtimes import load_networks
from searchrun_trainer.stages.evaluate import evaluate


def main(command: Command) -> int:
    """Returns the exit code."""
    match command:
        case Predict():
            return _predict(command)
        case SpecForRefit():
            loaded = _load(command.model)
            pipeline = pipeline_of(loaded.model.kind)
            print(
                pipeline.spec_for_refit(
                    loaded.model, loaded.networks, loaded.spec
                ).model_dump_json()
            )
        case Evaluate():
            print(evaluate({each.folder: _load(each) for each in command.models}).model_dump_json())
        case Compile():
            from searchrun_trainer.stages.compile import compile_folder  # predicting needs no ONNX

            print(compile_folder(command).model_dump_json())
    return 0


def _predict(command: Predict) -> int:
    loaded = _load(command.model)
    try:
        model = loaded.model.with_options(command.level, command.within)
    except ValueError as error:
        raise UserError(str(error)) from None
    omissions = Omissions()
    rows = pipeline_of(model.kind).predict(
        model, loaded.networks, loaded.spec, command.every, omissions
    )
    return write_rows(model, rows, omissions)


def _load(given: ModelOnData) -> LoadedModel[Model]:
    model = read_model(folder := Path(given.folder))
    networks = load_networks(folder, "onnx", model)
    return LoadedModel(model, networks, given.spec, read_card(folder), Profile.read(folder))


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as `head` may stop early
    try:
        sys.exit(main(TypeAdapter(Command).validate_json(sys.argv[1])))
    except (UserError, StoreError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
