"""The resource, and what the engine and the trainer say to each other."""
