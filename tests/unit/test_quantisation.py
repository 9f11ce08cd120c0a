"""Eight-bit weights are the same numbers in each runtime, and a network reads back from ONNX."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import floats

from searchrun.api.tasks.backbones import BACKBONES
from searchrun.api.tasks.base import DataShape
from searchrun_trainer.export.bundle import write_network
from searchrun_trainer.export.litert_quantisation import litert_in_eight_bits
from searchrun_trainer.export.onnx_reading import read_network
from searchrun_trainer.export.quantisation import onnx_in_eight_bits, quantise
from searchrun_trainer.portable.runtimes import load_network, onnx_function

GENES = {"window": 10, "dense": 64, "units": 3, "lags": 20, "hidden": 32}
GENES |= {f"kernel{n}": 1 + n for n in (1, 2, 3)} | {f"filters{n}": 3 for n in (1, 2, 3)}


@given(arrays(np.float32, (5, 3), elements=floats(-1e6, 1e6, width=32, allow_subnormal=False)))
def test_each_weight_is_within_half_a_step_of_its_outputs_largest(weights):
    integers, scales = quantise(weights, input_axes=(0,))
    steps = np.abs(weights).max(axis=0) / 127
    assert (np.abs(integers * scales - weights) <= 0.501 * steps + 1e-30).all()


@pytest.mark.parametrize("backbone", ["lag-mlp", "cnn", "stl-cnn", "bilstm"])
def test_litert_and_onnx_agree_in_eight_bits_and_stay_near_the_floats(backbone, tmp_path):
    rng, network = np.random.default_rng(0), BACKBONES[backbone].network(GENES, DataShape(), 3)
    weights = [rng.normal(0.05, 0.3, shape).astype(np.float32) for shape in network.weight_shapes]
    windows = rng.normal(size=(20, network.window, network.channels)).astype(np.float32)
    write_network(tmp_path, network, weights)

    stored = read_network(tmp_path / "model.onnx")
    assert all(map(np.array_equal, stored.weights, weights))
    assert stored.network.weight_shapes == network.weight_shapes

    floats = load_network(tmp_path, "onnx")(windows)
    by_onnx = onnx_function(onnx_in_eight_bits((tmp_path / "model.onnx").read_bytes()))(windows)
    (tmp_path / "small.tflite").write_bytes(
        litert_in_eight_bits((tmp_path / "model.tflite").read_bytes())
    )
    by_litert = load_network(tmp_path, "litert", "small")(windows)
    assert np.abs(by_litert - by_onnx).max() < 1e-5 * np.ptp(floats)
    assert 1e-4 < np.abs(by_onnx - floats).max() / np.ptp(floats) < 0.03
    if backbone == "lag-mlp":
        assert (tmp_path / "small.tflite").stat().st_size < 0.7 * (
            tmp_path / "model.tflite"
        ).stat().st_size
