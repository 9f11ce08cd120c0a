"""The layers of `searchrun.api.layers`, a file each: weights, forward pass and exports."""
