"""From a spec's `data` to the fleets that it names."""

import tempfile
from pathlib import Path

from pydantic import ValidationError

from searchrun.api.base import UserError
from searchrun.api.data import FLEET, Data
from searchrun.store.s3 import S3Settings, S3Store
from searchrun_trainer.data.cmapss import read_cmapss
from searchrun_trainer.data.fleet import File, Source
from searchrun_trainer.data.ncmapss import read_ncmapss
from searchrun_trainer.data.simulated import simulate_fleet


def read_source(data: Data) -> Source:
    """Paths are relative to the working directory."""
    if data.test_uri and (data.uri == FLEET or data.file_format == "ncmapss"):
        raise UserError(f"{data.uri} brings its own test units; remove data.testUri")
    if data.uri == FLEET:
        return simulate_fleet()
    with tempfile.TemporaryDirectory() as downloads:
        uris = filter(None, (data.uri, data.test_uri, data.test_labels_uri))
        files = [_fetch(uri, Path(downloads, str(number))) for number, uri in enumerate(uris)]
        return read_ncmapss(*files) if data.file_format == "ncmapss" else read_cmapss(*files)


def _fetch(uri: str, download: Path) -> File:
    path = download if uri.startswith("s3://") else Path(uri)
    try:
        if path is download:
            S3Store(S3Settings.from_environment()).download(uri, path)
        path.open("rb").close()
    except OSError as error:
        raise UserError(f"{uri}: {error.strerror}") from None
    except ValidationError:
        variables = ", ".join(S3Settings.variables().values())
        raise UserError(f"{uri}: to read from S3, set {variables}") from None
    return File(path, uri)
