"""The SearchRun resource, and reading one from a file."""

from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import ConfigDict, Field, ValidationError

from searchrun.api.base import Schema, UserError, explain
from searchrun.api.data import ObjectName
from searchrun.api.spec import Spec
from searchrun.api.status import Status

GROUP = "searchrun.dev"
VERSION = "v1alpha1"
PLURAL = "searchruns"
MAX_NAME_LENGTH = 63  # the name labels the run's Jobs


class Metadata(Schema):
    model_config = ConfigDict(extra="allow")

    name: Annotated[ObjectName, Field(max_length=MAX_NAME_LENGTH)]


class SearchRun(Schema):
    api_version: Literal["searchrun.dev/v1alpha1"]
    kind: Literal["SearchRun"]
    metadata: Metadata
    spec: Spec
    status: Status | None = None

    @classmethod
    def of(cls, name: str, spec: Spec) -> "SearchRun":
        metadata = Metadata(name=name)
        return cls(
            api_version="searchrun.dev/v1alpha1", kind="SearchRun", metadata=metadata, spec=spec
        )


def load_resource(path: Path) -> SearchRun:
    try:
        with path.open("rb") as file:
            documents = [document for document in yaml.safe_load_all(file) if document]
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if len(documents) != 1:
        raise UserError(f"{path} holds {len(documents)} documents; give a file with one SearchRun")
    try:
        return SearchRun.model_validate(documents[0], by_name=False, by_alias=True)
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error)}") from None
