"""Holding TensorFlow to the device that a request names."""

import tensorflow as tf

from searchrun.api.problems import NO_GPU
from searchrun_trainer.failure import AttemptError


def use_device(gpus: int) -> None:
    """Call before anything else in a process uses TensorFlow."""
    devices = tf.config.list_physical_devices("GPU")[:gpus] if gpus else []
    if len(devices) < gpus:
        raise AttemptError(
            NO_GPU,
            "the trial was given a GPU, but TensorFlow sees none; use the CUDA trainer and check "
            "the driver, or set execution.gpus to 0",
        )
    tf.config.set_visible_devices(devices, "GPU")
    for device in devices:
        tf.config.experimental.set_memory_growth(device, True)  # Pods may share the GPU
    # TensorFloat-32 keeps three digits, too few for a convolution by way of the DFT.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    # Rewriting these graphs takes a tenth of a short trial, and makes no step faster.
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
