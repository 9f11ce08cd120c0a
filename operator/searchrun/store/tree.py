"""A user's folder as it was written: names, links, permissions and times.

A listing may have been changed in the store, so nothing in it can lead out of the folder.
"""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Annotated, Literal, Self

from pydantic import Field, model_validator

from searchrun.api.base import Record, Schema, digest
from searchrun.store.base import BadRecordError, Store, as_key, parse_record

_LONGEST_KEY = 200


class Entry(Schema):
    name: str
    kind: Literal["file", "folder", "link"] = "file"
    permissions: Annotated[int, Field(ge=0, le=0o777)] | None = None
    modified: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    """In nanoseconds. Scripts look for their newest checkpoint by it."""
    target: str = ""
    """A link's."""

    @model_validator(mode="after")
    def _check_within(self) -> Self:
        """A link climbs only at its start, through real folders, so no chain of them gets out."""
        parts = self.name.split("/")
        if {"", ".", ".."} & set(parts) or "\0" in self.name + self.target:
            raise ValueError(f"{self.name!r} is no name within a folder")
        target = PurePosixPath(self.target)
        climbs = target.parts.count("..")
        if target.is_absolute() or climbs >= len(parts) or ".." in target.parts[climbs:]:
            raise ValueError(f"the link {self.name} leads out of its folder")
        return self

    @property
    def key(self) -> str:
        """Where the store has a file: under its own name, if that can be a key."""
        is_key = self.name == as_key(self.name) and len(self.name) <= _LONGEST_KEY
        return self.name if is_key else f"renamed-{digest(self.name)}"


class Omission(Schema):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


class Listing(Record):
    entries: tuple[Entry, ...]
    left_out: tuple[Omission, ...] = ()

    @property
    def files(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == "file"]


def scan(folder: Path) -> Listing:
    root = folder.resolve()
    described = [_describe(path, root) for path in _walk(root)]
    return Listing(
        entries=tuple(each for each in described if isinstance(each, Entry)),
        left_out=tuple(each for each in described if isinstance(each, Omission)),
    )


def restore(listing: Listing, folder: Path, copy: Callable[[Entry, IO[bytes]], None]) -> None:
    """Into an empty folder. Links come last, so that nothing is written through one."""
    for entry in listing.entries:
        path = folder / entry.name
        (path if entry.kind == "folder" else path.parent).mkdir(parents=True, exist_ok=True)
    for entry in listing.files:
        with (folder / entry.name).open("xb") as file:
            copy(entry, file)
    for entry in listing.entries:
        if entry.kind == "link":
            (folder / entry.name).symlink_to(entry.target)
    for entry in listing.entries:
        if entry.permissions is not None and entry.kind == "file":
            (folder / entry.name).chmod(entry.permissions)
        if entry.modified is not None:
            os.utime(folder / entry.name, ns=(entry.modified,) * 2, follow_symlinks=False)


def put_tree(store: Store, prefix: str, folder: Path, listing: Listing) -> None:
    """Each file under its own key, and the listing beside them."""
    for entry in listing.files:
        with (folder / entry.name).open("rb") as file:
            store.put_file(f"{prefix}/{entry.key}", file)
    store.write(f"{prefix}.json", listing)


def get_tree(store: Store, prefix: str, folder: Path) -> Listing:
    """Where no listing was stored, the keys are the names."""
    if content := store.get(f"{prefix}.json"):
        listing = parse_record(content, Listing, None, store.uri(f"{prefix}.json"))
        keys = {entry.name: f"{prefix}/{entry.key}" for entry in listing.files}
    elif keys := {key.removeprefix(f"{prefix}/"): key for key in store.keys(prefix)}:
        listing = listing_of(list(keys), store.uri(prefix))
    else:
        raise store.lost(prefix)

    def copy(entry: Entry, file: IO[bytes]) -> None:
        if not store.get_file(keys[entry.name], file):
            raise store.lost(keys[entry.name])

    restore(listing, folder, copy)
    return listing


def listing_of(names: list[str], uri: str) -> Listing:
    """Of plain files, and of folders whose names end in a slash."""
    try:
        entries = [
            Entry(name=name.removesuffix("/"), kind="folder" if name.endswith("/") else "file")
            for name in names
        ]
    except ValueError:
        raise BadRecordError(f"{uri} holds a name that leads out of it") from None
    return Listing(entries=tuple(entries))


def _walk(root: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(root, onerror=_raise):
        folders.sort()
        yield from (Path(parent, name) for name in folders + sorted(files))


def _raise(error: OSError) -> None:
    raise error


def _describe(path: Path, root: Path) -> Entry | Omission:
    name, status = path.relative_to(root).as_posix(), path.lstat()
    target = str(path.readlink()) if path.is_symlink() else ""
    if _printable(name + target) != name + target:
        return Omission(name=_printable(name), reason="its name is not UTF-8")
    entry = Entry(name=name, permissions=status.st_mode & 0o777, modified=status.st_mtime_ns)
    if target:
        end = Path(os.path.realpath(path))
        if not end.is_relative_to(root):
            return Omission(name=name, reason=f"it links to {target}, outside its folder")
        if target.startswith("/") or ".." in target.split("/"):
            target = os.path.relpath(end, path.parent)
        return entry.replace(kind="link", target=target)
    if stat.S_ISDIR(status.st_mode):
        return entry.replace(kind="folder")
    if stat.S_ISREG(status.st_mode):
        return entry
    return Omission(name=name, reason="it is no file, folder or link")


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
