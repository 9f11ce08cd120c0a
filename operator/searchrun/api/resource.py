"""The SearchRun resource, and reading one from a file."""

import re
from itertools import chain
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

_MOST_BYTES = 2**20
_REDEFINED = (":int", ":float", ":timestamp")
_NUMBERS = {
    "int": r"[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*)$",
    "float": r"[-+]?((\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]+)?|\.(inf|Inf|nan|NaN))$",
}


class _Loader(yaml.SafeLoader):
    """Reads as kubectl does. To YAML 1.1, `1e-3` is a word, and `12:30` a number."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith(_REDEFINED)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


for _kind, _pattern in _NUMBERS.items():
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_kind}", re.compile(_pattern), [*"-+.0123456789"]
    )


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
        documents = _read_yaml(path)
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be a SearchRun") from None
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


def _read_yaml(path: Path) -> list[object]:
    with path.open("rb") as file:
        text = file.read(_MOST_BYTES + 1)
    if len(text) > _MOST_BYTES:
        raise UserError(f"{path} is over {_MOST_BYTES >> 20} MiB, which no SearchRun is")
    sizes: dict[int, int] = {}
    nodes = list(yaml.compose_all(text, _Loader))
    if sum(_expanded_size(node, sizes) for node in nodes) > 2 * _MOST_BYTES:
        raise UserError(
            f"{path}: its aliases expand to over {2 * _MOST_BYTES >> 20} MiB; use fewer"
        )
    return list(filter(None, map(_Loader("").construct_document, nodes)))


def _expanded_size(node: yaml.Node, sizes: dict[int, int]) -> int:
    """In characters, with each alias written out. `sizes` has those of the nodes seen so far."""
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value)
    if id(node) not in sizes:
        children = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        sizes[id(node)] = 1 + sum(_expanded_size(child, sizes) for child in children)
    return sizes[id(node)]
