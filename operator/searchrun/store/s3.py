"""A store in a bucket of MinIO or any other S3 server."""

import io
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, cast
from urllib.parse import urlsplit

import certifi
import urllib3
from minio import Minio
from minio.error import MinioException, S3Error

from searchrun.store.base import Store, StoreError, checked
from searchrun.store.s3_credentials import TokenSource, credentials_for, token_from_file
from searchrun.store.s3_settings import S3Settings

_BUSY = (429, 500, 502, 503, 504)
_AWS = (".amazonaws.com", ".amazonaws.com.cn")


class S3Store(Store):
    def __init__(
        self,
        settings: S3Settings,
        token: TokenSource = token_from_file,
        retries: int = 3,
        pool: urllib3.PoolManager | None = None,
    ) -> None:
        """Three retries outlast the second for which some stores refuse a key's next write."""
        self.settings = settings
        self._bucket = settings.bucket
        endpoint = urlsplit(settings.endpoint)
        options = _connection_options(settings, retries)
        pool = pool or urllib3.PoolManager()
        pool.connection_pool_kw |= options
        is_aws = str(endpoint.hostname).endswith(_AWS)  # there the endpoint or the bucket tells
        self._client = Minio(
            endpoint=endpoint.netloc,
            secure=endpoint.scheme == "https",
            credentials=credentials_for(settings, token, urllib3.PoolManager(**options)),
            region=settings.region or (None if is_aws else "us-east-1"),
            http_client=pool,
        )

    def put_file(self, key: str, file: IO[bytes]) -> None:
        length = file.seek(0, io.SEEK_END)
        file.seek(0)
        with self._reporting():
            self._client.put_object(
                bucket_name=self._bucket,
                object_name=checked(key),
                data=cast(BinaryIO, file),
                length=length,
                num_parallel_uploads=1,
            )

    def get(self, key: str, limit: int | None = None) -> bytes | None:
        with self._reporting():
            if (response := self._open(key)) is None:
                return None
            with response:
                return response.read(limit)

    def get_file(self, key: str, file: IO[bytes]) -> bool:
        with self._reporting():
            if (response := self._open(key)) is None:
                return False
            with response:
                file.writelines(response.stream(2**20))
        return True

    def _open(self, key: str) -> urllib3.BaseHTTPResponse | None:
        try:
            return self._client.get_object(bucket_name=self._bucket, object_name=checked(key))
        except S3Error as error:
            if error.code == "NoSuchKey":
                return None
            raise

    def keys(self, prefix: str) -> list[str]:
        with self._reporting():
            objects = self._client.list_objects(
                bucket_name=self._bucket, prefix=f"{checked(prefix)}/", recursive=True
            )
            return sorted(str(entry.object_name) for entry in objects)

    def delete(self, key: str) -> None:
        with self._reporting():
            try:
                self._client.remove_object(bucket_name=self._bucket, object_name=checked(key))
            except S3Error as error:
                if error.code != "NoSuchKey":  # as Google Cloud Storage answers
                    raise

    def uri(self, key: str) -> str:
        return f"s3://{self._bucket}/{key}"

    def upload(self, path: Path, key: str) -> None:
        """Copy a user's file into the bucket, under any name that S3 allows."""
        with self._reporting():
            self._client.fput_object(
                bucket_name=self._bucket,
                object_name=key,
                file_path=str(path),
                num_parallel_uploads=1,
            )

    def download(self, uri: str, folder: Path, most_bytes: int) -> Path:
        """Copy a user's file, or folder of files, from any bucket that these credentials read."""
        bucket, _, key = uri.removeprefix("s3://").rstrip("/").partition("/")
        with self._reporting():
            try:
                sizes = self._find_files(bucket, key)
                if sum(sizes.values()) > most_bytes:
                    raise OSError(0, f"it is over the limit of {most_bytes >> 30} GiB")
                for name in sizes:
                    within = name.removeprefix(f"{key}/") if name != key else Path(name).name
                    path = folder / within
                    self._client.fget_object(
                        bucket_name=bucket, object_name=name, file_path=str(path)
                    )
            except S3Error as error:
                if error.code in ("NoSuchKey", "NoSuchBucket", "AccessDenied"):
                    raise FileNotFoundError(0, error.message) from None
                raise
            except ValueError:
                raise FileNotFoundError(0, "not of the form s3://BUCKET/KEY") from None
        return path if key in sizes else folder

    def _find_files(self, bucket: str, key: str) -> dict[str, int]:
        try:
            return {key: self._client.stat_object(bucket_name=bucket, object_name=key).size or 0}
        except S3Error as error:
            listed = self._client.list_objects(bucket_name=bucket, prefix=f"{key}/", recursive=True)
            files = {}
            for entry in listed:
                *folders, name = str(entry.object_name).removeprefix(f"{key}/").split("/")
                if name and all("=" in folder for folder in folders):  # as `files_in` reads them
                    files[str(entry.object_name)] = entry.size or 0
            if not files:
                raise error from None
            return files

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        where = f"bucket {self._bucket} at {self.settings.endpoint}"
        try:
            yield
        except S3Error as error:
            raise StoreError(f"{where}: {error.code}: {error.message}") from error
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, urllib3.exceptions.ResponseError):
                raise StoreError(f"{where} is busy or down ({cause})") from error
            raise StoreError(f"{where} does not answer ({type(cause).__name__})") from error
        except MinioException as error:
            raise StoreError(f"{where} does not answer as S3 does") from error


def _connection_options(settings: S3Settings, retries: int) -> dict[str, Any]:
    """No redirect is followed, since it could lead to an endpoint that nobody has allowed."""
    retry = urllib3.Retry(
        retries,
        redirect=False,
        backoff_factor=0.3,
        backoff_max=10,
        status_forcelist=_BUSY,
        respect_retry_after_header=False,
    )
    options = {"timeout": urllib3.Timeout(connect=5, read=30), "retries": retry}
    if "https" not in (
        urlsplit(url or "").scheme for url in (settings.endpoint, settings.sts_endpoint)
    ):
        return options
    return options | {"ssl_context": _trusting(settings.ca)}


def _trusting(ca: str | None) -> ssl.SSLContext:
    """The system's authorities, and certifi's for an image that has none."""
    context = urllib3.util.create_urllib3_context()
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    try:
        if ca:
            context.load_verify_locations(cadata=ca)
    except (ssl.SSLError, TypeError):
        raise StoreError("the storage Secret's ca is no certificate in PEM") from None
    return context
