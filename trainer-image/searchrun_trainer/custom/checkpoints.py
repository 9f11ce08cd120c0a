"""A trial's two folders and its reports, as one zip file that never passes through memory."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

from searchrun.store.base import BadRecordError, Store, parse_record
from searchrun.store.tree import Entry, Listing, listing_of, restore, scan

Reports = list[list[float]]
"""Each epoch's objectives, signed so that less is better."""

CHECKPOINT, ARTIFACTS = "checkpoint", "artifacts"

_REPORTS, _LISTING = "reports.json", "listing.json"
_PART = 2**20


class Loaded(NamedTuple):
    reports: Reports
    listing: Listing


def save(folder: Path, reports: Reports, store: Store, key: str) -> None:
    listing = scan(folder)
    for omission in listing.left_out:
        print(f"Left out: {omission}", file=sys.stderr)
    with tempfile.TemporaryFile() as file:
        with ZipFile(file, "w") as archive:
            archive.writestr(_REPORTS, json.dumps(reports))
            archive.writestr(_LISTING, listing.as_bytes())
            for entry in listing.files:
                with (
                    (folder / entry.name).open("rb") as source,
                    archive.open(_member(entry), "w", force_zip64=True) as member,
                ):
                    shutil.copyfileobj(source, member, _PART)
        store.put_file(key, file)


def load(store: Store, key: str, folder: Path) -> Loaded | None:
    """Into an empty folder. None if there is no such key."""
    with tempfile.TemporaryFile() as file:
        if not store.get_file(key, file):
            return None
        try:
            with ZipFile(file) as archive:
                return _unpack(archive, folder, store.uri(key))
        except (BadZipFile, KeyError) as error:
            raise BadRecordError(f"{store.uri(key)} is damaged: {error}") from None


def _unpack(archive: ZipFile, folder: Path, uri: str) -> Loaded:
    """An archive of format 1 has no listing."""
    names = [name for name in archive.namelist() if name != _REPORTS]
    is_listed = _LISTING in names
    if is_listed:
        listing = parse_record(archive.read(_LISTING), Listing, None, uri)
    else:
        listing = listing_of(names, uri)

    def copy(entry: Entry, file: IO[bytes]) -> None:
        with archive.open(_member(entry) if is_listed else entry.name) as member:
            shutil.copyfileobj(member, file, _PART)

    restore(listing, folder, copy)
    return Loaded(json.loads(archive.read(_REPORTS)), listing)


def _member(entry: Entry) -> str:
    return f"files/{entry.name}"
