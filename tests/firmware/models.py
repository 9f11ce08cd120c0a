"""A case's baselines, and models with random genes and weights."""

from dataclasses import dataclass, field, replace

import numpy as np

from searchrun.api.firmware.parts import Footprint
from searchrun.api.tasks.forecast import ON_LAGS
from searchrun_trainer.export.c.compiler import compile_model
from searchrun_trainer.export.c.program import Target
from searchrun_trainer.export.onnx_model import onnx_model
from searchrun_trainer.export.onnx_reading import read_network
from searchrun_trainer.export.quantisation import load_in_eight_bits
from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.portable.model import Model, NetworkMember
from searchrun_trainer.portable.runtimes import load_networks
from tests.firmware.cases import BACKBONES, CASES, FLEET_GENES
from tests.firmware.machines import Device
from tests.support import make_spec

_TRAINING_GENES = {"batchSize": 16, "learningRate": 0.01}


@dataclass
class Specimen:
    name: str
    model: Model
    weights: str = "float32"
    files: dict = field(default_factory=dict)
    """Each network as ONNX."""
    counted: Footprint | None = None
    """From its genes, as the engine does before training."""

    def compile(self, folder):
        """The device, its parts, and the networks that it should agree with."""
        folder.mkdir(parents=True)
        for name, content in self.files.items():
            (folder / f"{name}.onnx").write_bytes(content)
        stored = {name: read_network(folder / f"{name}.onnx") for name in self.files}
        target = Target({name: each.network for name, each in stored.items()}, self.weights)
        compiled = compile_model(self.model, target, {n: s.weights for n, s in stored.items()})
        (folder / "model.h").write_text(compiled.header)
        (folder / "model.c").write_text(compiled.source)
        if self.weights == "int8":
            return Device(folder), compiled.parts, load_in_eight_bits(folder, self.model)
        return Device(folder), compiled.parts, load_networks(folder, "onnx", self.model)


class PreparedCase:
    def __init__(self, name, folder, seed=0):
        self.case, self.rng = CASES[name], np.random.default_rng([seed, *name.encode()])
        self.frame = self.case.frame(self.rng)
        self.frame.to_csv(folder / "data.csv", index=False)
        data = {"uri": str(folder / "data.csv"), **self.case.data}
        space = {"space": {"signals": {"values": FLEET_GENES["signals"]}}}
        search = space if self.case.is_fleet and "preset" not in self.case.spec else {}
        self.spec = make_spec(data=data, search=search, **self.case.spec)
        self._pipeline = pipeline_of(self.spec.task.name)
        prepared = self._pipeline.prepare(self.spec)
        self._data, self._spelling = prepared.training, prepared.spelling
        self._firmware = self._pipeline.firmware_shape(self._data, self.spec, self._spelling)

    def baselines(self):
        fitted = self._data.baselines.items()
        return [
            Specimen(f"baseline-{name}", each.model.with_spelling(self._spelling))
            for name, each in fitted
        ]

    def candidates(self):
        """One of each backbone that suits the data, or three for a fleet."""
        if self.case.is_fleet:
            return [self._candidate(f"cnn{number}", FLEET_GENES) for number in range(3)]
        names = ON_LAGS if self.spec.forecast.series else BACKBONES
        names = [name for name in names if self.spec.preset != "paper" or name not in ON_LAGS]
        return [self._candidate(name, BACKBONES[name] | {"backbone": [name]}) for name in names]

    def specimens(self):
        singles = [*self.baselines(), *self.candidates()]
        return [*singles, self.ensemble(singles)]

    def small_ensembles(self, count):
        """Of two or three models, mostly networks, as searches find them."""
        ensembles = []
        for number in range(count):
            networks = self.candidates()
            singles = [*networks, *networks[::-1], *self.baselines()]
            chosen = {singles[n].name: singles[n] for n in self.rng.choice(len(singles), 3)}
            ensembles.append(
                replace(self.ensemble(chosen.values()), name=f"small-ensemble{number}")
            )
        return ensembles

    def ensemble(self, specimens):
        members = [member for specimen in specimens for member in specimen.model.members]
        members = [replace(each, weight=each.weight / len(specimens)) for each in members]
        widest = max((each.model for each in specimens), key=lambda m: len(m.inputs.signals))
        files = {name: file for each in specimens for name, file in each.files.items()}
        return Specimen(
            "ensemble", replace(widest, members=tuple(members)), self._weight_type(), files
        )

    def _candidate(self, name, space):
        rng, shape = self.rng, self._data.shape
        genes = {gene: values[rng.integers(len(values))] for gene, values in space.items()}
        if self.case.is_fleet and self.spec.preset == "paper":
            del genes["signals"]
        setup = self._pipeline.set_up(self._data, genes | _TRAINING_GENES)
        shapes = setup.network.weight_shapes
        weights = [
            rng.normal(0, 1.4 / np.sqrt(np.prod(s[:-1]) if s[1:] else 50), s) for s in shapes
        ]
        windows = sum(map(len, setup.training_set.validation))
        model = setup.model(rng.normal(0, 1, (windows, setup.network.outputs)))
        if self.case.is_fleet:  # near the middle of the lives, and not shrunk to their mean
            middle = float(self._data.labels.mean())
            weights[-2:] = weights[-2] * middle / 2, weights[-1] + middle
            baseline = self._data.baselines["ridge"].model
            model = replace(model, calibration=baseline.calibration)
        network, weights = setup.exported_network([each.astype(np.float32) for each in weights])
        members = [
            replace(member, network=name, weight=1) if isinstance(member, NetworkMember) else member
            for member in model.members
        ]
        model = replace(model, members=tuple(members)).with_spelling(self._spelling)
        weight_type = self._weight_type()
        counted = self.spec.task.footprint(genes, shape, self._firmware, weight_type)
        return Specimen(name, model, weight_type, {name: onnx_model(network, weights)}, counted)

    def _weight_type(self):
        return str(self.rng.choice(["float32", "int8"]))
