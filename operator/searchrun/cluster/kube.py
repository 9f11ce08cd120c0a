"""The Kubernetes API as plain dictionaries, with a timeout on every call."""

import json
from collections.abc import Callable
from typing import Any, Self

import urllib3
from kubernetes import client, config

from searchrun.api.base import UserError
from searchrun.api.resource import GROUP, PLURAL, VERSION

Object = dict[str, Any]

_TIMEOUT = (5, 30)
_GROUPS = {
    "jobs": "apis/batch/v1",
    "leases": "apis/coordination.k8s.io/v1",
    PLURAL: f"apis/{GROUP}/{VERSION}",
}


class KubeError(UserError):
    """The API server refuses, or does not answer."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class Kube:
    """One namespace of a cluster, or with "" all of them.

    `path` is a resource's plural, or `plural/name[/subresource]`.
    """

    def __init__(
        self, api: client.ApiClient, namespace: str, may_write: Callable[[], bool] = lambda: True
    ) -> None:
        self.api = api
        self._may_write = may_write
        self.namespace = namespace

    @classmethod
    def from_kubeconfig(cls, namespace: str | None = None) -> Self:
        try:
            context = config.list_kube_config_contexts()[1]["context"]
            api = config.new_client_from_config()
        except config.ConfigException as error:
            raise KubeError(f"no cluster is configured ({error})") from None
        return cls(api, namespace or context.get("namespace", "default"))

    def within(self, namespace: str) -> "Kube":
        return Kube(self.api, namespace)

    def get(self, path: str) -> Object | None:
        return self._call("GET", path, unless=404)

    def find(self, plural: str, **selectors: str) -> list[Object]:
        found: list[Object] = (self._call("GET", plural, query=selectors) or {})["items"]
        return found

    def create(self, plural: str, body: Object) -> Object | None:
        """None if an object of this name exists."""
        return self._call("POST", plural, body, unless=409)

    def replace(self, path: str, body: Object) -> None:
        self._call("PUT", path, body)

    def patch(self, path: str, body: Object) -> Object | None:
        return self._call("PATCH", path, body, unless=404)

    def delete(self, path: str) -> None:
        self._call("DELETE", path, {"propagationPolicy": "Background"}, unless=404)

    def log_in_after(self, error: KubeError) -> None:
        """If it says that the token is no longer valid."""
        if error.code == 401:
            log_in(self.api.configuration)

    def _call(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        query: dict[str, str] | None = None,
        unless: int | None = None,
    ) -> Object | None:
        if method != "GET" and not self._may_write():
            raise KubeError("this operator no longer leads")
        group = _GROUPS.get(path.partition("/")[0], "api/v1")
        scope = f"namespaces/{self.namespace}/" if self.namespace else ""
        content = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = self.api.param_serialize(
            method,
            f"/{group}/{scope}{path}",
            query_params=list((query or {}).items()),
            header_params={"Content-Type": content},
            body=body,
            auth_settings=["BearerToken"],
        )
        try:
            response = self.api.call_api(*request, _request_timeout=_TIMEOUT)
            received = response.read()
        except (urllib3.exceptions.HTTPError, client.ApiException) as error:
            cause = type(getattr(error, "reason", error)).__name__
            raise KubeError(f"{self.api.configuration.host} does not answer ({cause})") from error
        if response.status == unless:
            return None
        try:
            answer: Object = json.loads(received)
        except ValueError:  # a 429 may be plain text, and a proxy's page is
            said = " ".join(received[:200].decode(errors="replace").split())
            message = f"{self.api.configuration.host} answers {response.status}: {said}"
            raise KubeError(message, response.status) from None
        if response.status >= 400:
            raise KubeError(answer.get("message", response.reason), response.status)
        return answer


def log_in(configuration: client.Configuration) -> None:
    """Read the credentials anew: the Pod's service account's, or outside a Pod the kubeconfig's."""
    try:
        config.load_incluster_config(configuration)
    except config.ConfigException:
        config.load_kube_config(client_configuration=configuration)


def connect() -> client.ApiClient:
    configuration = client.Configuration()
    log_in(configuration)
    configuration.connection_pool_maxsize = 100  # each run has a thread
    return client.ApiClient(configuration)
