"""A model and its predictions, on NumPy alone.

Every exported model carries a copy of this package, called `searchrun_model`, so its imports are
relative. Training, testing and `searchrun predict` use the same code, so an exported model cannot
preprocess differently.
"""
