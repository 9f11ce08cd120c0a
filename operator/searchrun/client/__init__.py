"""Finding runs and reading their trials, wherever they ran."""
