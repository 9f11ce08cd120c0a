"""`helm test`: can the operator list runs, and can the bucket be used as a run uses it?"""

from urllib.request import urlopen

from searchrun.store.base import Store, StoreError
from searchrun.store.s3 import S3Store
from searchrun.store.s3_settings import S3Settings

_FOLDER = "helm-test"


def check_bucket(store: Store) -> None:
    key, content = f"{_FOLDER}/probe", b"written"
    store.put(key, content)
    try:
        if store.get(key) != content or store.keys(_FOLDER) != [key]:
            raise StoreError(f"{store.uri(key)} is not read or listed as it was written")
    finally:
        store.delete(key)


if __name__ == "__main__":
    urlopen("http://searchrun-operator:8080/readyz", timeout=10).close()
    check_bucket(S3Store(S3Settings.from_environment()))
    print("The operator can list runs, and the bucket can be written, read and listed.")
