"""Readers, splits, scaling and windows, on NumPy alone."""
