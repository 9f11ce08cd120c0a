"""The S3 store against other stores' habits, and with temporary credentials."""

import time

import certifi
import pytest
import urllib3
from kubernetes import client

from searchrun.api.results import Curve
from searchrun.cluster.kube import Kube, KubeError
from searchrun.cluster.self_test import check_bucket
from searchrun.store.base import StoreError
from searchrun.store.s3 import S3Store
from searchrun.store.s3_settings import TOKEN_FILE_VARIABLE, S3Settings
from searchrun_trainer.heartbeat import Heartbeat
from tests.testbed.clouds import SecurityTokenService, StrictBucket, serving
from tests.testbed.stores import Minio


def settings_for(endpoint, **changes):
    keys = {} if "sts_endpoint" in changes else {"access_key": "a", "secret_key": "b"}
    return S3Settings(**{"endpoint": endpoint, "bucket": "searchrun"} | keys | changes)


def test_deleting_what_is_absent_and_writing_a_key_twice_in_a_second_succeed():
    with serving(bucket := StrictBucket()) as endpoint:
        store = S3Store(settings_for(endpoint))
        store.delete("progress")
        store.put("state", b"first")
        store.put("state", b"second")
        assert (store.get("state"), bucket.refused > 0) == (b"second", True)


def test_a_curve_is_written_no_more_often_than_such_a_store_allows():
    with serving(bucket := StrictBucket()) as endpoint:
        store = S3Store(settings_for(endpoint))
        heartbeat = Heartbeat(store, "attempt")
        for epoch in range(1, 41):
            heartbeat.beat([1.0] * epoch)
            time.sleep(0.05)
        assert (len(store.read("attempt/curve.json", Curve).errors) > 1, bucket.refused) == (
            True,
            0,
        )


def test_an_api_servers_429_in_plain_text_is_named():
    with serving(lambda *_: (429, b"Too many requests, please try again later.\n")) as host:
        kube = Kube(client.ApiClient(client.Configuration(host)), "default")
        with pytest.raises(KubeError, match="answers 429: Too many requests") as raised:
            kube.find("jobs")
    assert raised.value.code == 429


def test_a_redirect_is_not_followed():
    with serving(elsewhere := StrictBucket()) as other:
        moved = (307, b"", ("Location", f"{other}/searchrun/key"))
        with serving(lambda *_: moved) as endpoint, pytest.raises(StoreError):
            S3Store(settings_for(endpoint)).put("key", b"secret")
    assert not elsewhere.objects


@pytest.mark.parametrize(
    ("endpoint", "given", "region"),
    [
        ("https://s3.eu-west-1.amazonaws.com", None, "eu-west-1"),
        ("https://s3.amazonaws.com", "eu-north-1", "eu-north-1"),
        ("https://store.example.com", None, "us-east-1"),
    ],
)
def test_a_request_is_for_the_region_of_an_aws_endpoint(endpoint, given, region):
    sent = []

    class Recording(urllib3.PoolManager):
        def urlopen(self, method, url, **options):
            sent.append(options["headers"]["Authorization"])
            return urllib3.HTTPResponse(b"", status=200)

    S3Store(settings_for(endpoint, region=given), pool=Recording()).put("key", b"")
    assert [f"/{region}/s3/" in authorization for authorization in sent] == [True]


def test_an_image_without_certificates_trusts_certifis(processes, tmp_path, monkeypatch):
    settings = Minio(processes, tls=True).settings
    (bundle := tmp_path / "cacert.pem").write_text(settings.ca)
    monkeypatch.setattr(certifi, "where", lambda: str(bundle))
    assert S3Store(settings.replace(ca=None)).get("ready") == b"yes"
    with pytest.raises(StoreError, match="ca is no certificate"):
        S3Store(settings.replace(ca="none"))


def test_temporary_keys_need_their_session_token(minio):
    keys = minio.temporary_keys()
    given = {"access_key": keys.access_key, "secret_key": keys.secret_key}
    with pytest.raises(StoreError):
        S3Store(settings_for(minio.settings.endpoint, **given)).get("ready")
    settings = settings_for(minio.settings.endpoint, **given, session_token=keys.session_token)
    assert S3Store(settings).get("ready") == b"yes"


def test_a_web_identity_token_is_read_anew_when_its_keys_expire(minio, tmp_path, monkeypatch):
    monkeypatch.setenv(TOKEN_FILE_VARIABLE, str(file := tmp_path / "token"))
    service = SecurityTokenService(minio.temporary_keys(), "stolen".__ne__, "2001-01-01T00:00:00Z")
    with serving(service) as sts:
        store = S3Store(settings_for(minio.settings.endpoint, sts_endpoint=sts, role_arn="arn:r"))
        for token in ("first", "second"):
            file.write_text(token)
            assert store.get("ready") == b"yes"
        assert [asked["WebIdentityToken"] for asked in service.asked] == ["first", "second"]
        assert service.asked[0]["RoleArn"] == "arn:r"
        file.write_text("stolen")
        with pytest.raises(StoreError, match="gives no keys for the token") as raised:
            store.get("ready")
    assert ("stolen" in str(raised.value), raised.value.__context__) == (False, None)


@pytest.mark.parametrize(
    "given", [{}, {"accessKey": "a"}, {"accessKey": "a", "stsEndpoint": "http://s"}]
)
def test_a_secret_without_whole_credentials_is_refused_and_nothing_else_is_asked(given):
    with pytest.raises(ValueError, match="either accessKey and secretKey, or stsEndpoint"):
        S3Settings.model_validate({"endpoint": "http://store", "bucket": "searchrun"} | given)


def test_the_charts_own_test_needs_the_right_to_list(minio):
    rights = ("s3:GetObject", "s3:PutObject", "s3:DeleteObject")
    check_bucket(S3Store(minio.user_who_may(*rights, "s3:ListBucket")))
    with pytest.raises(StoreError, match="AccessDenied"):
        check_bucket(S3Store(minio.user_who_may(*rights)))
