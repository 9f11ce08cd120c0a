"""The `searchrun` command."""
