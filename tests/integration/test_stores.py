"""One contract for every store."""

import errno
import os
import uuid

import pytest

from searchrun.api.results import Curve
from searchrun.store.base import MAX_RECORD_BYTES, BadRecordError, StoreError
from searchrun.store.folder import FolderStore
from searchrun.store.s3 import S3Store
from searchrun.store.s3_settings import S3Settings
from tests.testbed.processes import free_port
from tests.testbed.stores import Minio, start_seaweedfs


@pytest.fixture(scope="module", params=["folder", "MinIO", "MinIO with a private CA", "SeaweedFS"])
def store(request, processes, minio):
    if request.param == "folder":
        return FolderStore(processes.folder / "store")
    if request.param == "SeaweedFS":
        return S3Store(start_seaweedfs(processes))
    return S3Store((Minio(processes, tls=True) if "CA" in request.param else minio).settings)


@pytest.fixture
def prefix():
    return uuid.uuid4().hex


def test_what_was_put_last_is_got(store, prefix):
    assert store.get(f"{prefix}/a") is None
    for content in (b"first", b"", bytes(range(256)) * 50_000):
        store.put(f"{prefix}/a", content)
        assert store.get(f"{prefix}/a", limit=3) == content[:3]
        assert store.get(f"{prefix}/a") == content


def test_a_file_of_several_parts_comes_back_whole(store, prefix, tmp_path):
    content = os.urandom(11 * 2**20)
    with (tmp_path / "out").open("w+b") as out, (tmp_path / "in").open("wb") as back:
        assert not store.get_file(f"{prefix}/a", back)
        out.write(content)
        store.put_file(f"{prefix}/a", out)
        assert store.get_file(f"{prefix}/a", back)
    assert (tmp_path / "in").read_bytes() == content


def test_keys_are_listed_sorted_by_whole_folders(store, prefix):
    assert store.keys(prefix) == []
    for key in ("run/b", "run/a/deep.json", "run-2/c"):
        store.put(f"{prefix}/{key}", b"x")
    assert store.keys(f"{prefix}/run") == [f"{prefix}/run/a/deep.json", f"{prefix}/run/b"]


def test_what_was_deleted_is_gone_and_can_be_deleted_again(store, prefix):
    for key in ("a/b", "c"):
        store.put(f"{prefix}/{key}", b"")
    for _ in range(2):
        store.delete(f"{prefix}/a/b")
    assert (store.has(f"{prefix}/a/b"), store.has(f"{prefix}/c")) == (False, True)
    assert store.keys(prefix) == [f"{prefix}/c"]


def test_a_write_that_fills_the_disk_leaves_no_partial_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StoreError, match="No space left"):
        FolderStore(tmp_path).put("trials/checkpoint", b"weights")
    assert list((tmp_path / "trials").iterdir()) == []


def test_a_newer_record_is_not_taken_for_a_damaged_one(store, prefix):
    store.put(f"{prefix}/curve.json", b'{"format": 2, "points": []}')
    with pytest.raises(StoreError, match="has a newer format") as raised:
        store.read(f"{prefix}/curve.json", Curve)
    assert not isinstance(raised.value, BadRecordError)


def test_a_private_ca_is_not_trusted_unless_it_is_given(processes):
    with pytest.raises(StoreError, match="SSLError"):
        S3Store(Minio(processes, tls=True).settings.replace(ca=None), retries=0).get("ready")


def test_a_record_comes_back_whole(store, prefix):
    store.write(f"{prefix}/curve.json", record := Curve(errors=(1 / 3, 1e-9)))
    assert store.read(f"{prefix}/curve.json", Curve) == record


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"errors": [1', "is damaged"),
        (b'{"errors": [NaN]}', "finite"),
        (b" " * (MAX_RECORD_BYTES + 1), "is larger than 4 MiB"),
    ],
    ids=["cut", "nan", "huge"],
)
def test_a_bad_record_is_named(store, prefix, content, cause):
    store.put(f"{prefix}/curve.json", content)
    with pytest.raises(BadRecordError, match=f"{prefix}/curve.json.*{cause}"):
        store.read(f"{prefix}/curve.json", Curve)


@pytest.mark.parametrize("key", ["../outside", "/absolute", "a/../../b", ""])
def test_a_key_cannot_lead_out_of_the_store(store, key):
    with pytest.raises(BadRecordError):
        store.get(key)
    with pytest.raises(BadRecordError):
        store.put(key, b"")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"bucket": "absent"}, "NoSuchBucket"),
        ({"secret_key": "not-the-password"}, "SignatureDoesNotMatch"),
        ({"endpoint": None}, "does not answer"),
    ],
)
def test_a_wrong_setting_is_an_error_and_never_an_empty_store(minio, change, cause):
    change = {key: value or f"http://127.0.0.1:{free_port()}" for key, value in change.items()}
    store = S3Store(S3Settings(**dict(minio.settings) | change), retries=0)
    for call in (store.get, store.keys):
        with pytest.raises(StoreError, match=cause) as raised:
            call("runs")
        assert "not-the-password" not in str(raised.value)
