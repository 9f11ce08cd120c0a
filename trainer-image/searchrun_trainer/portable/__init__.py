"""From readings to predictions, on NumPy alone.

Every exported model carries `predict.py`, and its task's module as `task.py`. Training and
testing use the same functions, so an exported model cannot preprocess differently. `how` is the
content of `preprocessing.json` throughout.
"""
