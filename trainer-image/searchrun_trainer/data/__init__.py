"""Readers, splits, scaling, windows and decomposition, without TensorFlow."""
