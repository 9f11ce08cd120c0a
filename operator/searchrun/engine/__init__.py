"""One step of a run: from what is recorded and running to what to start, and a status."""
