"""Fitting a surrogate, beside the operator's other runs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_TURN = threading.Lock()


@contextmanager
def fitting_alone() -> Iterator[None]:
    """A surrogate takes 100 MB for a moment, so runs take turns. On matrices this small, more
    threads would only wait for each other, and change the last digits."""
    with _TURN, threadpool_limits(1):
        yield
