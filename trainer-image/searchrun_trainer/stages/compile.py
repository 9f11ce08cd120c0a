"""From an exported folder to the files for a microcontroller."""

from importlib.resources import files
from pathlib import Path

from google.protobuf.message import DecodeError

from searchrun.api.base import UserError
from searchrun.api.commands import Compile, CompileAnswer
from searchrun_trainer.export.c.compiler import compile_model
from searchrun_trainer.export.c.program import Target
from searchrun_trainer.export.c.self_test import self_test
from searchrun_trainer.export.litert_quantisation import litert_in_eight_bits
from searchrun_trainer.export.onnx_reading import StoredNetwork, read_network
from searchrun_trainer.export.quantisation import load_in_eight_bits
from searchrun_trainer.export.reading import read_model
from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.runtimes import load_networks


def compile_folder(command: Compile) -> CompileAnswer:
    """Nothing is written unless all can be."""
    folder, out = Path(command.model.folder), Path(command.out)
    try:
        model = read_model(folder).with_options(command.level, None)
    except ValueError as error:
        raise UserError(str(error)) from None

    # 1. The model.
    stored = {name: _read_network(folder, name) for name in model.network_names}
    target = Target({name: each.network for name, each in stored.items()}, command.weights)
    compiled = compile_model(model, target, {name: each.weights for name, each in stored.items()})
    written = {
        "model.h": compiled.header.encode(),
        "model.c": compiled.source.encode(),
        "example.c": (files("searchrun_trainer.export.c") / "templates/example.c").read_bytes(),
    }

    # 2. Its self-test, and its networks for LiteRT.
    omissions = Omissions()
    if command.replays:
        written["self_test.c"] = _self_test(command, model, omissions).encode()
    if command.weights == "int8":
        for stem in (Path(name).name for name in stored):
            floats = (folder / f"{stem}.tflite").read_bytes()
            written[f"{stem}.int8.tflite"] = litert_in_eight_bits(floats)

    out.mkdir(parents=True, exist_ok=True)
    for name, content in written.items():
        (out / name).write_bytes(content)
    return CompileAnswer(
        files=tuple(written),
        weights=command.weights if stored else None,
        footprint=compiled.parts.footprint,
        left_out=tuple(str(each) for each in omissions if each.kind != "column"),
    )


def _read_network(folder: Path, name: str) -> StoredNetwork:
    path = folder / f"{Path(name).name}.onnx"
    try:
        return read_network(path)
    except (ValueError, IndexError, DecodeError) as error:
        raise UserError(f"{path} is damaged: {error}; export the model again") from None


def _self_test(command: Compile, model: Model, omissions: Omissions) -> str:
    folder = Path(command.model.folder)
    if command.weights == "int8":
        networks = load_in_eight_bits(folder, model)
    else:
        networks = load_networks(folder, "onnx", model)
    return self_test(pipeline_of(model.kind).replay(model, networks, command.model.spec, omissions))
