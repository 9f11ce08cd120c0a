"""Exported networks in the oldest Keras that the package allows."""

import os
import re
import sys

import numpy as np

from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.forecast import Forecast
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.export.keras_model import keras_model, save_keras_model
from searchrun_trainer.networks.network import initial_weights
from tests.manual.test_install import UV
from tests.testbed.programs import ROOT, run

PREDICT = """import sys, keras, numpy as np
print(keras.__version__)
for model in map(keras.saving.load_model, sys.argv[1:]):
    print(float(model(np.ones((1, *model.input_shape[1:]), "float32"))[0, 0]))"""


def test_each_kind_of_network_loads_and_predicts_the_same(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_SYSTEM_CERTS", "1")
    (oldest,) = re.findall(r'"keras>=([\d.]+)"', (ROOT / "pyproject.toml").read_text())
    run(
        UV,
        "pip",
        "install",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        tmp_path,
        f"keras=={oldest}",
    )

    shape, files, expected = DataShape(signals=2, periods=(7,), life=50), [], []
    tasks = [Rul(), *(Forecast(model=name) for name in ("stl-cnn", "bilstm", "mlp"))]
    for number, task in enumerate(tasks):
        genes = {name: values[0] for name, values in task.resolve("default").space(shape).items()}
        network = task.network(genes, shape)
        model = keras_model(network, initial_weights(network, np.random.default_rng(0)))
        files.append(tmp_path / f"{number}.keras")
        save_keras_model(model, files[-1])
        expected.append(
            float(model(np.ones((1, network.window, network.channels), "float32"))[0, 0])
        )

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    version, *outputs = run(sys.executable, "-c", PREDICT, *files, env=environment).split()
    assert version.startswith(oldest)
    np.testing.assert_allclose(list(map(float, outputs)), expected, rtol=1e-4)
