"""SearchRun finds small, accurate time-series models."""
