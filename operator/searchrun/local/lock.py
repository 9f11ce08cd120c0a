"""One process at a time for each run's name in a folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from searchrun.api.base import UserError
from searchrun.store.base import as_key
from searchrun.store.folder import FolderStore


@contextmanager
def holding_run(store: FolderStore, name: str) -> Iterator[None]:
    """The system lets go of it when the process ends, however that happens."""
    (folder := store.root / ".locks").mkdir(parents=True, exist_ok=True)
    with (folder / as_key(name).replace("/", "_")).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                f"run {name} is under way in {store.root}; wait for that process, or stop it"
            ) from None
        yield
