"""Where a run's data comes from."""

import hashlib
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Model, Rule

Preset = Literal["default", "paper"]
Format = Literal["cmapss", "ncmapss"]
Uri = Annotated[str, Field(min_length=1, max_length=1024)]
ObjectName = Annotated[str, Field(max_length=253, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]

FLEET = "builtin:fleet"
_FORMAT_BY_ENDING: dict[str, Format] = {".txt": "cmapss", ".h5": "ncmapss", ".hdf5": "ncmapss"}


class Data(Model):
    uri: Uri
    """The training data: `s3://BUCKET/KEY`, a path, or `builtin:fleet`, a simulated fleet."""
    format: Format | None = None
    """If left out, from the ending: `.txt` is `cmapss`; `.h5` and `.hdf5` are `ncmapss`."""
    test_uri: Uri | None = None
    """C-MAPSS test units. N-CMAPSS files and the simulated fleet bring their own."""
    test_labels_uri: Uri | None = None
    """The life left at each C-MAPSS test unit's last row."""
    claim_name: ObjectName | None = None
    """On a cluster, the PersistentVolumeClaim that paths are relative to."""

    rules = (
        Rule(
            "testLabelsUri",
            "testUri and testLabelsUri go together",
            "has(self.testUri) == has(self.testLabelsUri)",
            lambda data: (data.test_uri is None) == (data.test_labels_uri is None),
        ),
        Rule(
            "uri",
            f"the only built-in data is {FLEET}",
            f"!self.uri.startsWith('builtin:') || self.uri == '{FLEET}'",
            lambda data: not data.uri.startswith("builtin:") or data.uri == FLEET,
        ),
        Rule(
            "format",
            "the file's ending does not tell its format; set format to cmapss or ncmapss",
            "has(self.format) || self.uri.startsWith('builtin:') || "
            "self.uri.matches('(?i)[.](txt|h5|hdf5)$')",
            lambda data: data.file_format or data.uri.startswith("builtin:"),
        ),
    )

    @property
    def file_format(self) -> Format | None:
        return self.format or _FORMAT_BY_ENDING.get(PurePosixPath(self.uri).suffix.lower())

    @property
    def paths(self) -> list[str]:
        """Those of the URIs that name files on a disk."""
        uris = (self.uri, self.test_uri, self.test_labels_uri)
        return [uri for uri in uris if uri and not uri.startswith(("s3://", "builtin:"))]


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
