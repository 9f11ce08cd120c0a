"""A store in a folder."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from searchrun.store.base import Store, StoreError, checked


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()

    def put_file(self, key: str, file: IO[bytes]) -> None:
        path = self.root / checked(key)
        partial = path.with_name(f".{uuid.uuid4().hex}")
        with self._reporting():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as copy:
                    file.seek(0)
                    shutil.copyfileobj(file, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def get(self, key: str, limit: int | None = None) -> bytes | None:
        with self._reporting():
            try:
                with (self.root / checked(key)).open("rb") as file:
                    return file.read(limit)
            except FileNotFoundError:
                return None

    def get_file(self, key: str, file: IO[bytes]) -> bool:
        with self._reporting():
            try:
                stored = (self.root / checked(key)).open("rb")
            except FileNotFoundError:
                return False
        with stored:
            shutil.copyfileobj(stored, file)
        return True

    def keys(self, prefix: str) -> list[str]:
        with self._reporting():
            paths = (self.root / checked(prefix)).rglob("[!.]*")
            return sorted(p.relative_to(self.root).as_posix() for p in paths if p.is_file())

    def delete(self, key: str) -> None:
        path = self.root / checked(key)
        with self._reporting():
            path.unlink(missing_ok=True)
        with suppress(OSError):  # at the first folder that is not empty
            for folder in Path(key).parents[:-1]:
                (self.root / folder).rmdir()

    def partial_files(self) -> list[Path]:
        """Those of writes that are under way, or whose process was killed."""
        with self._reporting():
            return sorted(self.root.rglob("." + 32 * "[0-9a-f]"))

    def uri(self, key: str) -> str:
        return str(self.root / key)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{self.root}: {error.strerror}") from error
