"""The trainer's side of each built-in task: one module, with the functions of `base.Task`."""
