"""What the engine and the trainer need from a store."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import IO, TypeVar

from pydantic import ValidationError

from searchrun.api.base import Record, Schema, explain

MAX_RECORD_BYTES = 4 * 2**20

AnyRecord = TypeVar("AnyRecord", bound=Record)

_KEY = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)


class StoreError(Exception):
    """The store cannot be reached, or refuses."""


class BadRecordError(StoreError):
    """What is stored under a key is not the record that belongs there."""


class LostError(BadRecordError):
    """What was stored under a key is gone."""


class _Header(Schema, extra="ignore"):
    format: int = 1


class Store(ABC):
    """Bytes under slash-separated keys. A write is atomic: readers see all of it or none."""

    @abstractmethod
    def put_file(self, key: str, file: IO[bytes]) -> None:
        """The whole of a file that can seek, a part at a time."""

    @abstractmethod
    def get_file(self, key: str, file: IO[bytes]) -> bool:
        """Write the content to the file, a part at a time. False if there is no such key."""

    @abstractmethod
    def get(self, key: str, limit: int | None = None) -> bytes | None:
        """The content, or its first `limit` bytes; None if there is no such key."""

    @abstractmethod
    def keys(self, prefix: str) -> list[str]:
        """Every key under `prefix/`, sorted."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Does nothing if there is no such key."""

    @abstractmethod
    def uri(self, key: str) -> str:
        """Where a user finds this key."""

    def put(self, key: str, content: bytes) -> None:
        self.put_file(key, io.BytesIO(content))

    def require(self, key: str) -> bytes:
        if (content := self.get(key)) is None:
            raise self.lost(key)
        return content

    def lost(self, key: str) -> LostError:
        return LostError(f"{self.uri(key)} has been removed from the store")

    def has(self, key: str) -> bool:
        return self.get(key, limit=1) is not None

    def write(self, key: str, record: Record) -> None:
        self.put(key, record.as_bytes())

    def read(
        self, key: str, kind: type[AnyRecord], migrate: Callable[[bytes], AnyRecord] | None = None
    ) -> AnyRecord | None:
        """The record, checked: whoever can write to the store may have put anything there.

        `migrate` is given a record of an older format.
        """
        content = self.get(key, MAX_RECORD_BYTES + 1)
        if content is None:
            return None
        if len(content) > MAX_RECORD_BYTES:
            raise BadRecordError(f"{self.uri(key)} is larger than {MAX_RECORD_BYTES >> 20} MiB")
        return parse_record(content, kind, migrate, self.uri(key))


def parse_record(
    content: bytes, kind: type[AnyRecord], migrate: Callable[[bytes], AnyRecord] | None, uri: str
) -> AnyRecord:
    try:
        found = _Header.model_validate_json(content).format
        current = kind.model_fields["format"].default
        if found > current:
            raise StoreError(f"{uri} has a newer format; upgrade SearchRun")
        if found < current and migrate:
            return migrate(content)
        return kind.model_validate_json(content)
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise BadRecordError(f"{uri} is damaged: {cause}") from None


def checked(key: str) -> str:
    """Keys can come from records, and must not lead out of the store."""
    if not _KEY.fullmatch(key):
        raise BadRecordError(f"{key!r} is not a key of the store")
    return key


def as_key(path: str) -> str:
    """A user's relative path, with `_` for what a key cannot hold."""
    return re.sub(r"(?<![^/])[.-]|[^\w./-]", "_", path, flags=re.ASCII)
