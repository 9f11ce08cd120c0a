"""The search itself: pure functions of genes and errors, with no I/O."""
