"""The trainer: prepares data, trains candidates and exports models, in a Pod or a worker."""
