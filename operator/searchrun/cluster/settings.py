"""What the operator's administrator decides. The chart renders it into one variable."""

import os
from typing import Self

from searchrun.api.base import Schema

SETTINGS_VARIABLE = "SEARCHRUN_SETTINGS"
DEFAULT_SECRET = "searchrun-storage"
DEFAULT_AUDIENCE = "sts.amazonaws.com"


class Settings(Schema):
    namespaces: tuple[str, ...]
    """The namespaces to watch; none means all."""
    own_namespace: str = "default"
    lease_seconds: int = 15
    """How long after a leader's last sign of life another operator takes over."""
    endpoints: tuple[str, ...]
    """The only S3 endpoints that the operator contacts, whatever a Secret says."""
    secret_name: str = DEFAULT_SECRET
    image: str
    """The trainer of runs without a GPU."""
    gpu_image: str
    launcher_image: str
    """The operator's own, which brings the worker into a custom trainer's Pod."""
    image_pull_policy: str = "IfNotPresent"
    image_pull_secrets: tuple[str, ...] = ()
    service_accounts: tuple[str, ...] = ()
    """Those that runs' Pods may have, and whose tokens may be exchanged for a store's keys."""
    allowed_keys: tuple[str, ...] = ()
    """Patterns of the labels and annotations with a prefix that a run may set."""
    token_audience: str = DEFAULT_AUDIENCE
    gpus: int = 1
    gpu_resource: str = "nvidia.com/gpu"
    memory: str = "4Gi"
    parallelism: int = 4
    keep_jobs_seconds: int = 600
    """How long an ended Job stays, for its logs."""
    address: str = "127.0.0.1"
    port: int = 0
    """Where probes and metrics are served."""

    @classmethod
    def from_environment(cls) -> Self:
        return cls.model_validate_json(os.environ[SETTINGS_VARIABLE])
