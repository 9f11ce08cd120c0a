"""What keeps a run within its namespace's trust domain, beyond what the CRD can check."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from searchrun.api.pod_template import PodTemplate
from searchrun.api.resource import GROUP
from searchrun.cluster.kube import Kube
from searchrun.cluster.settings import Settings
from searchrun.store.base import StoreError
from searchrun.store.s3_settings import S3Settings

_ASK = "ask the operator's administrator to list it"
# By these, a Pod would pass for another run's or Job's, or get the traffic of the chart's Services.
_RESERVED_KEYS = (
    f"{GROUP}/*",
    "batch.kubernetes.io/*",
    "job-name",
    "controller-uid",
    "app.kubernetes.io/component",
)
_API_TOKEN = "kubernetes.io/service-account-token"


def check_storage(storage: S3Settings, settings: Settings) -> None:
    """Before anything is sent to it."""
    allowed = {endpoint.rstrip("/") for endpoint in settings.endpoints}
    for endpoint in filter(None, (storage.endpoint, storage.sts_endpoint)):
        if endpoint.rstrip("/") not in allowed:
            raise StoreError(
                f"{endpoint} is not among the chart's storage.allowedEndpoints; {_ASK}"
            )
    if storage.service_account and storage.service_account not in settings.service_accounts:
        raise StoreError(_unlisted(storage.service_account))


def objections(
    kube: Kube, template: PodTemplate, storage: S3Settings, settings: Settings
) -> Iterator[str]:
    """Why no Pod may be made from this template."""
    if account := template.service_account_name:
        if account not in settings.service_accounts:
            yield _unlisted(account)
        if storage.service_account not in (None, account):
            yield f"the storage Secret needs service account {storage.service_account}; name that"
    for key in (*(template.labels or ()), *(template.annotations or ())):
        if _matches(key, _RESERVED_KEYS):
            yield f"{key[:317]} is set by the operator alone; remove it"
        if "/" in key and not _matches(key, settings.allowed_keys):
            yield f"{key[:317]} is not among the chart's trainer.allowedKeys; {_ASK}"
    sources = (variable.value_from for variable in template.env or ())
    for name in {source.secret_key_ref.name for source in sources if source}:
        if not (secret := kube.get(f"secrets/{name}")):
            yield f"Secret {name} does not exist; create it"
        elif secret.get("type") == _API_TOKEN:
            yield f"Secret {name} is an API token, which no trainer gets"


def _unlisted(account: str) -> str:
    return f"service account {account} is not among the chart's trainer.serviceAccounts; {_ASK}"


def _matches(key: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in patterns)
