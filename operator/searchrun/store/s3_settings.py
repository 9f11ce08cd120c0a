"""Where a bucket is, and how to be let in."""

import os
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, SecretStr, model_validator
from pydantic.alias_generators import to_snake

from searchrun.api.base import Schema
from searchrun.api.data import ObjectName

TOKEN_FILE_VARIABLE = "SEARCHRUN_S3_TOKEN_FILE"
"""Names the web-identity token's file. No Secret can, or it could have any file sent away."""

Endpoint = Annotated[str, Field(pattern=r"^https?://[\w.:\[\]-]+/?$")]


class S3Settings(Schema):
    """The content of a storage Secret."""

    endpoint: Endpoint
    bucket: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")]
    access_key: SecretStr | None = None
    secret_key: SecretStr | None = None
    session_token: SecretStr | None = None
    region: str | None = None
    ca: str | None = None
    """A private authority's certificate, in PEM, for an https endpoint."""
    sts_endpoint: Endpoint | None = None
    """In place of keys: where a web-identity token is exchanged for temporary ones."""
    role_arn: str | None = None
    service_account: ObjectName | None = None
    """On a cluster, whose token that is."""

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        keys = [bool(self.access_key), bool(self.secret_key)]
        if any(keys) if self.sts_endpoint else not all(keys):
            raise ValueError("give either accessKey and secretKey, or stsEndpoint")
        return self

    @classmethod
    def variables(cls) -> dict[str, str]:
        """The environment variable that carries each key of the Secret to a trainer."""
        keys = (str(field.alias) for field in cls.model_fields.values())
        return {key: f"SEARCHRUN_S3_{to_snake(key).upper()}" for key in keys}

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        variables = cls.variables().items()
        return cls.model_validate(
            {key: environment[name].strip() for key, name in variables if name in environment}
        )
