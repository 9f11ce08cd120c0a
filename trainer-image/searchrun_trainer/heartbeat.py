"""Showing the engine that a request is no hang."""

import math
import time
from collections.abc import Iterable

from searchrun.api.keys import curve_key
from searchrun.api.results import Curve
from searchrun.store.base import Store

_SECONDS = 1.5  # some stores take one write a second to a key


class Heartbeat:
    """An attempt's growing curve. Its result has the whole one."""

    def __init__(self, store: Store, output: str) -> None:
        self._store, self._key = store, curve_key(output)
        self._written, self._written_at = Curve(errors=()), -math.inf

    def beat(self, errors: Iterable[float]) -> None:
        if time.monotonic() - self._written_at < _SECONDS:
            return
        curve = Curve(errors=tuple(errors))
        if curve != self._written:
            self._store.write(self._key, curve)
            self._written, self._written_at = curve, time.monotonic()
