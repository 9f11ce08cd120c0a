"""Files, tables, times, prepared arrays and windows. It knows no task, and no TensorFlow."""
