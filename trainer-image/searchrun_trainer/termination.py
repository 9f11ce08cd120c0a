"""Noticing SIGTERM, so that work can be saved. A fork inherits the handler."""

import signal

EXIT_CODE = 128 + signal.SIGTERM

_signals: list[int] = []


def listen() -> None:
    signal.signal(signal.SIGTERM, lambda number, frame: _signals.append(number))


def is_requested() -> bool:
    return bool(_signals)
