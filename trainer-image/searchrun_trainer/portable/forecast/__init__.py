"""From a regular series to its forecasts. A forecast made at an origin reads no later row."""
