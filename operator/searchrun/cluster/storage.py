"""A run's store, from the Secret in its namespace."""

import base64

from pydantic import ValidationError

from searchrun.api.base import explain
from searchrun.cluster.kube import Kube
from searchrun.store.base import StoreError
from searchrun.store.s3_settings import S3Settings


def read_storage(kube: Kube, name: str) -> S3Settings:
    where = f"Secret {name} in namespace {kube.namespace}"
    if not (secret := kube.get(f"secrets/{name}")):
        raise StoreError(f"{where} does not exist; create it, or set storage.secretName")
    data = secret.get("data", {})
    keys = S3Settings.variables().keys() & data.keys()
    try:
        return S3Settings.model_validate({key: base64.b64decode(data[key]).strip() for key in keys})
    except ValidationError as error:
        raise StoreError(f"{where}: {explain(error)}") from None
