"""A store in a bucket of MinIO or any other S3 server."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.error import MinioException, S3Error
from pydantic import Field, SecretStr
from pydantic.alias_generators import to_snake

from searchrun.api.base import Schema
from searchrun.store.base import Store, StoreError, checked


class S3Settings(Schema):
    """The content of a storage Secret."""

    endpoint: Annotated[str, Field(pattern=r"^https?://[\w.:\[\]-]+/?$")]
    bucket: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")]
    access_key: SecretStr
    secret_key: SecretStr
    region: str = "us-east-1"
    ca: str | None = None
    """A private authority's certificate, in PEM, for an https endpoint."""

    @classmethod
    def variables(cls) -> dict[str, str]:
        """The environment variable that carries each key of the Secret to a trainer."""
        keys = (str(field.alias) for field in cls.model_fields.values())
        return {key: f"SEARCHRUN_S3_{to_snake(key).upper()}" for key in keys}

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "S3Settings":
        variables = cls.variables().items()
        return cls.model_validate(
            {key: environment[name].strip() for key, name in variables if name in environment}
        )


class S3Store(Store):
    def __init__(
        self, settings: S3Settings, retries: int = 2, pool: urllib3.PoolManager | None = None
    ) -> None:
        self.settings = settings
        self._bucket = settings.bucket
        pool = pool or urllib3.PoolManager()
        pool.connection_pool_kw |= {
            "timeout": urllib3.Timeout(connect=5, read=30),
            "retries": urllib3.Retry(
                retries, backoff_factor=0.2, backoff_max=10, status_forcelist=(500, 502, 503, 504)
            ),
        }
        endpoint = urlsplit(settings.endpoint)
        if settings.ca and endpoint.scheme == "https":
            pool.connection_pool_kw["ca_cert_data"] = settings.ca
        self._client = Minio(
            endpoint=endpoint.netloc,
            secure=endpoint.scheme == "https",
            access_key=settings.access_key.get_secret_value(),
            secret_key=settings.secret_key.get_secret_value(),
            region=settings.region,
            http_client=pool,
        )

    def put(self, key: str, content: bytes) -> None:
        with self._reporting():
            self._client.put_object(
                bucket_name=self._bucket,
                object_name=checked(key),
                data=io.BytesIO(content),
                length=len(content),
                num_parallel_uploads=1,
            )

    def get(self, key: str, limit: int | None = None) -> bytes | None:
        with self._reporting():
            try:
                response = self._client.get_object(
                    bucket_name=self._bucket, object_name=checked(key)
                )
            except S3Error as error:
                if error.code == "NoSuchKey":
                    return None
                raise
            with response:
                return response.read(limit)

    def keys(self, prefix: str) -> list[str]:
        with self._reporting():
            objects = self._client.list_objects(
                bucket_name=self._bucket, prefix=f"{checked(prefix)}/", recursive=True
            )
            return sorted(str(entry.object_name) for entry in objects)

    def delete(self, key: str) -> None:
        with self._reporting():
            self._client.remove_object(bucket_name=self._bucket, object_name=checked(key))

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
            raise StoreError(f"{where} does not answer ({type(cause).__name__})") from error
        except MinioException as error:
            raise StoreError(f"{where} does not answer as S3 does") from error
