"""What every schema shares: camelCase JSON, strictness, cross-field rules and content digests."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError


class UserError(Exception):
    """A wrong spec, file or call. The message names the thing, the cause and the way out."""


@dataclass(frozen=True)
class Rule:
    """A check across fields, as the API server runs it (`cel`) and as Python does (`holds`)."""

    field: str
    message: str
    cel: str
    holds: Callable[[Any], object]


class Schema(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )
    rules: ClassVar[tuple[Rule, ...]] = ()

    @model_validator(mode="after")
    def _check_rules(self) -> Self:
        for rule in self.rules:
            if not rule.holds(self):
                context = {"field": rule.field, "message": rule.message}
                raise PydanticCustomError("rule", "{message}", context)
        return self

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Record(Schema):
    """A JSON document in the store. Each kind counts its own formats."""

    format: int = 1

    def as_bytes(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()


def explain(error: ValidationError) -> str:
    """Each fault as `path.to.field: what is wrong`."""
    faults = []
    for fault in error.errors():
        path = [*fault["loc"], *([fault["ctx"]["field"]] if fault["type"] == "rule" else [])]
        message = "unknown field" if fault["type"] == "extra_forbidden" else fault["msg"]
        faults.append(f"{'.'.join(map(str, path))}: {message}" if path else message)
    return "; ".join(faults)


def digest(*parts: object) -> str:
    """A short name that only these JSON values have."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def rounded(value: float, digits: int) -> float:
    """To this many significant digits."""
    return float(f"{value:.{digits}g}")
