"""A run's store, from the Secret in its namespace."""

import base64

from pydantic import ValidationError

from searchrun.api.base import explain
from searchrun.cluster.kube import Kube, KubeError
from searchrun.store.base import StoreError
from searchrun.store.s3_credentials import TokenSource
from searchrun.store.s3_settings import S3Settings

TOKEN_SECONDS = 3600


def read_storage(kube: Kube, name: str) -> S3Settings:
    where = f"Secret {name} in namespace {kube.namespace}"
    if not (secret := kube.get(f"secrets/{name}")):
        raise StoreError(f"{where} does not exist; create it, or set storage.secretName")
    data = secret.get("data", {})
    keys = S3Settings.variables().keys() & data.keys()
    try:
        storage = S3Settings.model_validate(
            {key: base64.b64decode(data[key]).strip() for key in keys}
        )
    except ValidationError as error:
        raise StoreError(f"{where}: {explain(error)}") from None
    if bool(storage.sts_endpoint) != bool(storage.service_account):
        raise StoreError(f"{where}: give both stsEndpoint and serviceAccount, or neither")
    return storage


def tokens_for(kube: Kube, storage: S3Settings, audience: str) -> TokenSource:
    """Of the Secret's service account, in its namespace. So a store trusts the run's identity, and
    never the caller's own."""

    def request() -> str:
        spec = {"audiences": [audience], "expirationSeconds": TOKEN_SECONDS}
        try:
            answer = kube.create(f"serviceaccounts/{storage.service_account}/token", {"spec": spec})
        except KubeError as error:
            raise StoreError(f"no token for {storage.service_account}: {error}") from None
        assert answer
        return str(answer["status"]["token"])

    return request
