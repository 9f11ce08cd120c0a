"""The trainer's own compiled loop, on a machine that has JAX and no TensorFlow.

`python -m benchmarks.gpu.export FOLDER` needs TensorFlow, and no GPU.
`python -m benchmarks.gpu.measure FOLDER` needs JAX, Keras and PyTorch, and uses any GPU.
"""

NETWORK_COUNTS = (1, 6, 64, 512)
CANDIDATES = {
    "small": {"layers": 1, "filters": 5, "kernel": 5, "dense": 32, "steps": 4},
    "large": {"layers": 3, "filters": 12, "kernel": 3, "dense": 64, "steps": 16},
}
