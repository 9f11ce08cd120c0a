"""Running a user's own trainer. Nothing here imports NumPy or TensorFlow."""
