"""The three things that a run can need from a trainer, and how each answer is recorded."""
