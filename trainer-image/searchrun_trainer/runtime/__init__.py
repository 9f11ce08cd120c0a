"""The processes that carry out requests: the worker, its forks, and their device."""
