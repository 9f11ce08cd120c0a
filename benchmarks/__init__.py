"""Speed, memory and accuracy, measured beside the peers. `make benchmark` runs them all."""
