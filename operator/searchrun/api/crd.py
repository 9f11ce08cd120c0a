"""The CustomResourceDefinition, generated from the schemas."""

from typing import Any

from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from searchrun.api.base import Schema
from searchrun.api.resource import GROUP, MAX_NAME_LENGTH, PLURAL, VERSION
from searchrun.api.spec import MUTABLE, Spec
from searchrun.api.status import Status

JsonSchema = dict[str, Any]

_VALIDATIONS = "x-kubernetes-validations"
_ANY = "x-kubernetes-preserve-unknown-fields"
_COLUMNS = (
    ("Phase", "string", ".status.phase"),
    ("Generation", "integer", ".status.progress.generation"),
    ("Trials", "integer", ".status.trials.succeeded"),
    ("Best", "number", ".status.best.validationError"),
    ("Parameters", "integer", ".status.best.parameters"),
    ("Hypervolume", "number", ".status.hypervolume"),
    ("Reason", "string", ".status.reason"),
    ("Age", "date", ".metadata.creationTimestamp"),
)


def build_crd() -> JsonSchema:
    spec = _schema_of(Spec)
    _freeze(spec)
    root = {
        "description": "A search for small, accurate time-series models.",
        "type": "object",
        "required": ["spec"],
        "properties": {
            "metadata": {
                "type": "object",
                "properties": {"name": {"type": "string", "maxLength": MAX_NAME_LENGTH}},
            },
            "spec": spec,
            "status": _schema_of(Status, defaults=False),
        },
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            {"name": name, "type": kind, "jsonPath": path} for name, kind, path in _COLUMNS
        ],
        "schema": {"openAPIV3Schema": root},
    }
    names = {"kind": "SearchRun", "plural": PLURAL, "singular": "searchrun", "shortNames": ["sr"]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{PLURAL}.{GROUP}"},
        "spec": {"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]},
    }


class _Generator(GenerateJsonSchema):
    """Pydantic's JSON schema with each schema's rules, in the fields' own order, without nulls."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchema:
        generated = super().model_schema(schema)
        if rules := schema["cls"].rules:
            generated[_VALIDATIONS] = [_rule(r.field, r.message, r.cel) for r in rules]
        return generated

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchema:
        return self.generate_inner(schema["schema"])

    def sort(self, value: JsonSchema, parent_key: str | None = None) -> JsonSchema:
        return value


def _schema_of(model: type[Schema], defaults: bool = True) -> JsonSchema:
    """A structural schema: no references, no unions, and OpenAPI 3.0's exclusive bounds."""
    generated = model.model_json_schema(schema_generator=_Generator)
    definitions = generated.pop("$defs")

    def convert(node: JsonSchema) -> JsonSchema:
        if "$ref" in node:
            node = definitions[node["$ref"].rpartition("/")[2]] | node
        node = {key: value for key, value in node.items() if key not in ("$ref", "title")}
        if not defaults or node.get("default") is None:
            node.pop("default", None)
        if "description" in node:
            node["description"] = " ".join(node["description"].split())
        if node.pop("anyOf", None) and "x-kubernetes-int-or-string" not in node:
            node[_ANY] = True  # the operator checks the type
        if "const" in node:
            node["enum"] = [node.pop("const")]
        if "exclusiveMinimum" in node:
            node |= {"minimum": node["exclusiveMinimum"], "exclusiveMinimum": True}
        if "properties" in node:
            del node["additionalProperties"]
            node["properties"] = {name: convert(p) for name, p in node["properties"].items()}
            if "default" in node:
                fields = node["properties"].items()
                node["default"] = {name: p["default"] for name, p in fields if "default" in p}
        for key in ("items", "additionalProperties"):
            if key in node:
                node[key] = convert(node[key])
        if _ANY in node.get("additionalProperties", ()):  # or rules could not see the field
            node[_ANY] = bool(node.pop("additionalProperties"))
        return node

    return convert(generated)


def _freeze(spec: JsonSchema) -> None:
    """Refuse the changes that would make a run another run."""
    sections = [(spec, set(MUTABLE))]
    sections += [(spec["properties"][n], some) for n, some in MUTABLE.items() if some is not True]
    for section, mutable in sections:
        section[_VALIDATIONS] = section.get(_VALIDATIONS, []) + [
            _rule(
                name,
                f"{name} cannot change; create another SearchRun",
                f"has(self.{name}) ? has(oldSelf.{name}) && self.{name} == oldSelf.{name} "
                f": !has(oldSelf.{name})",
            )
            for name in section["properties"]
            if name not in map(to_camel, mutable)
        ]
    spec["properties"]["search"][_VALIDATIONS].append(
        _rule("generations", "generations can only grow", "self.generations >= oldSelf.generations")
    )


def _rule(field: str, message: str, cel: str) -> JsonSchema:
    return {"rule": cel, "message": message, "fieldPath": f".{field}"}
