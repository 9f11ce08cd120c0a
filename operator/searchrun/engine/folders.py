"""A run's records of one kind. They are held packed, since a run may have 100,000."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count

from searchrun.api.records import Bundle, Trial
from searchrun.store.base import AnyRecord, BadRecordError, Store, parse_record

_MOST_LOOSE, _BUNDLE_BYTES = 1000, 2 * 2**20


class Repairs(list[str]):
    """What was found damaged or gone, each once."""

    def note(self, text: str) -> None:
        if text[:500] not in self:
            self.append(text[:500])

    @contextmanager
    def skipping_damage(self) -> Iterator[None]:
        """A damaged record counts as absent, so the engine makes it again."""
        try:
            yield
        except BadRecordError as error:
            self.note(str(error))


class RecordFolder(Mapping[str, AnyRecord]):
    """By name. Read from the store once, then written through."""

    _most_unpacked = 2

    def __init__(
        self,
        store: Store,
        prefix: str,
        kind: type[AnyRecord],
        repairs: Repairs,
        migrate: Callable[[bytes], AnyRecord] | None = None,
    ) -> None:
        self._store, self._prefix, self._kind = store, prefix, kind
        self._packed: dict[str, bytes] = {}
        self._unpacked: dict[str, AnyRecord] = {}
        self._loose: dict[str, None] = {}  # those that have an object of their own
        self.names: list[str] = []
        """In the order in which they came."""
        for key in store.keys(prefix):
            with repairs.skipping_damage():
                if record := store.read(key, kind, migrate):
                    name = key.removeprefix(f"{prefix}/").removesuffix(".json")
                    self._hold(name, record.as_bytes())
                    self._loose[name] = None

    def __getitem__(self, name: str) -> AnyRecord:
        if name not in self._unpacked:
            record = self._kind.model_validate_json(self._content(name))
            self._remember(name, record)
        return self._unpacked[name]

    def __contains__(self, name: object) -> bool:
        return name in self._packed

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)

    def add(self, name: str, record: AnyRecord) -> None:
        self._store.put(self._key(name), content := record.as_bytes())
        self._hold(name, content)
        self._remember(name, record)
        self._loose[name] = None

    def restore(self) -> int:
        """Write again what has gone from the store, and count it."""
        present = set(self._store.keys(self._prefix))
        gone = [name for name in self._loose if self._key(name) not in present]
        for name in gone:
            self._store.put(self._key(name), self._content(name))
        return len(gone)

    def _key(self, name: str) -> str:
        return f"{self._prefix}/{name}.json"

    def _content(self, name: str) -> bytes:
        return zlib.decompress(self._packed[name])

    def _hold(self, name: str, content: bytes) -> None:
        if name not in self._packed:
            self.names.append(name)
        self._packed[name] = zlib.compress(content, level=1)

    def _remember(self, name: str, record: AnyRecord) -> None:
        if len(self._unpacked) >= self._most_unpacked:
            del self._unpacked[next(iter(self._unpacked))]
        self._unpacked[name] = record


class TrialFolder(RecordFolder[Trial]):
    """Once there are many, those that succeeded move into bundles."""

    _most_unpacked = 1024

    def __init__(
        self, store: Store, prefix: str, repairs: Repairs, migrate: Callable[[bytes], Trial]
    ) -> None:
        """Bundles are read last, so a reader misses nothing that moves meanwhile."""
        super().__init__(store, f"{prefix}/trials", Trial, repairs, migrate)
        self._bundle_prefix = f"{prefix}/bundles"
        self._bundles: dict[str, list[str]] = {}
        self._unbundled = [name for name in self._loose if not self[name].problem]
        for key in reversed(store.keys(self._bundle_prefix)):  # the later copy counts
            self._bundles[key] = []
            with repairs.skipping_damage():
                self._read_bundle(key, migrate)

    def add(self, name: str, record: Trial) -> None:
        super().add(name, record)
        if not record.problem:
            self._unbundled.append(name)
        if len(self._unbundled) >= _MOST_LOOSE:
            self._bundle()

    def restore(self) -> int:
        gone = self._bundles.keys() - self._store.keys(self._bundle_prefix)
        for key in gone:
            self._write_bundle(key, self._bundles[key])
        return super().restore() + sum(len(self._bundles[key]) for key in gone)

    def remove_failed(self, name: str) -> None:
        """Such a trial is in no bundle."""
        self._store.delete(self._key(name))
        del self._packed[name], self._loose[name]
        self._unpacked.pop(name, None)
        self.names.remove(name)

    def _read_bundle(self, key: str, migrate: Callable[[bytes], Trial]) -> None:
        bundle, uri = self._store.read(key, Bundle), self._store.uri(key)
        for name, text in bundle.records.items() if bundle else ():
            if name not in self:
                self._hold(name, parse_record(text.encode(), Trial, migrate, uri).as_bytes())
                self._bundles[key].append(name)

    def _bundle(self) -> None:
        names: list[str] = []
        size = 0
        while self._unbundled and size < _BUNDLE_BYTES:
            names.append(self._unbundled.pop())
            size += len(self._content(names[-1]))
        key = self._next_bundle_key()
        self._write_bundle(key, names)
        self._bundles[key] = names
        for name in names:
            self._store.delete(self._key(name))
            self._loose.pop(name, None)

    def _next_bundle_key(self) -> str:
        keys = (f"{self._bundle_prefix}/{number:06}.json" for number in count(len(self._bundles)))
        return next(key for key in keys if key not in self._bundles)

    def _write_bundle(self, key: str, names: list[str]) -> None:
        self._store.write(
            key, Bundle(records={name: self._content(name).decode() for name in names})
        )
