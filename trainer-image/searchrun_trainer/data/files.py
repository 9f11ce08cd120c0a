"""Users' files, from a disk or from S3."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from pydantic import ValidationError

from searchrun.api.base import UserError
from searchrun.api.data import Data, Format, files_in, is_path, name_within
from searchrun.store.s3 import S3Store
from searchrun.store.s3_settings import S3Settings
from searchrun_trainer.portable.omissions import Omissions

MAX_BYTES = 16 * 2**30
MAX_FILES = 10_000

_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "csv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".h5", ".hdf5"), "ncmapss"),
    ".xlsx": "xlsx",
}


@dataclass(frozen=True)
class File:
    """A user's file on this disk, and the name by which messages call it."""

    path: Path
    name: str
    partition: Mapping[str, str] = field(default_factory=dict)
    """The columns that the folders above it give, as `unit=7/` does."""

    @property
    def plain_name(self) -> Path:
        """Without the ending of a compressor."""
        compressed = self.path.suffix.lower() in _COMPRESSED
        return Path(self.path.stem if compressed else self.path.name)

    def format(self, data: Data, of_text: Format = "csv") -> Format:
        """`of_text` is what the ending `.txt` stands for."""
        ending = self.plain_name.suffix.lower()
        if found := data.format or (_FORMATS | {".txt": of_text}).get(ending):
            return found
        raise UserError(f"{self.name}: its ending does not tell its format; set data.format")


@contextmanager
def fetch(uri: str) -> Iterator[Path]:
    """The file or folder on this disk. A path is relative to the working directory."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            path = Path(uri) if is_path(uri) else _download(uri, Path(folder))
            for file in files_in(path):
                file.open("rb").close()
        except OSError as error:
            raise UserError(f"{uri}: {error.strerror}") from None
        yield path


@contextmanager
def fetch_files(uri: str, omissions: Omissions) -> Iterator[list[File]]:
    with fetch(uri) as path:
        paths = files_in(path)
        if not 0 < len(paths) <= MAX_FILES:
            raise UserError(f"{uri} holds {len(paths):,} files; give 1 to {MAX_FILES:,}")
        if sum(file.stat().st_size for file in paths) > MAX_BYTES:
            raise UserError(f"{uri} is over the limit of {MAX_BYTES >> 30} GiB")
        if not path.is_dir():
            yield [File(path, uri)]
            return
        unread = [p.name for p in sorted(path.glob("[!.]*")) if p.is_dir() and "=" not in p.name]
        omissions.add(uri, "folder", "within the folder", len(unread), unread)
        yield [_folders_file(uri, name_within(path, file), file) for file in paths]


def _folders_file(uri: str, within: str, path: Path) -> File:
    partition = {}
    for folder in within.split("/")[:-1]:
        column, _, value = folder.partition("=")
        partition[column.casefold()] = unquote(value)
    return File(path, f"{uri.rstrip('/')}/{within}", partition)


def _download(uri: str, folder: Path) -> Path:
    try:
        settings = S3Settings.from_environment()
    except ValidationError:
        keys = ("endpoint", "bucket", "accessKey", "secretKey")
        variables = ", ".join(S3Settings.variables()[key] for key in keys)
        raise UserError(f"{uri}: to read from S3, set {variables}") from None
    return S3Store(settings).download(uri, folder, MAX_BYTES)
