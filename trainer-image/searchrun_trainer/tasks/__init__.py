"""The trainer's side of each built-in task: a folder, whose `PIPELINE` the stages call."""
