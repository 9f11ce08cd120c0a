"""Dataclasses as JSON, checked against their annotations. A gateway has no library for this.

Where a field's class has subclasses, the value names its own by their `kind`.
"""

import inspect
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from .arrays import Array

Described = TypeVar("Described")

_PLAIN_TYPES: dict[object, tuple[type, ...]] = {
    bool: (bool,),
    int: (int,),
    float: (int, float),
    str: (str,),
}


def to_json(value: object) -> Any:
    """As lists, dictionaries, numbers and text."""
    if is_dataclass(value):
        members = {field.name: to_json(getattr(value, field.name)) for field in fields(value)}
        kind = getattr(value, "kind", None)
        return {"kind": kind, **members} if kind else members
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def from_json(kind: type[Described], value: object, place: str = "") -> Described:
    """Raises a ValueError that names the first place where the value does not fit."""
    return cast(Described, _read(kind, value, place))


def _read(hint: Any, value: Any, place: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint == Array:
        return _read_array(value, place)
    if origin in (UnionType, Union):
        (optional,) = set(arguments) - {NoneType}
        return None if value is None else _read(optional, value, place)
    if origin is Literal and value in arguments:
        return value
    if origin is tuple and isinstance(value, list):
        items = enumerate(value)
        return tuple(_read(arguments[0], item, f"{place}[{number}]") for number, item in items)
    if origin is dict and isinstance(value, dict):
        return {key: _read(arguments[1], item, f"{place}.{key}") for key, item in value.items()}
    if is_dataclass(hint) and isinstance(value, dict):
        return _read_dataclass(cast(type, hint), dict(value), place)
    if type(value) in _PLAIN_TYPES.get(hint, ()):
        return hint(value)
    raise ValueError(f"{place} cannot be {str(value)[:40]}")


def _read_array(value: object, place: str) -> Array:
    with suppress(ValueError):  # its rows differ in length
        array = np.array(value)
        if array.ndim and array.dtype.kind in "if":
            return array
    raise ValueError(f"{place} is no array of numbers")


def _read_dataclass(kind: type, members: dict[str, object], place: str) -> object:
    if inspect.isabstract(kind) or hasattr(kind, "kind"):
        kind = _find_subclass(kind, members.pop("kind", None), place)
    hints = field_types(kind)
    if unknown := sorted(members.keys() - hints.keys()):
        raise ValueError(f"{place}.{unknown[0]} is unknown")
    if missing := sorted(hints.keys() - members.keys()):
        raise ValueError(f"{place}.{missing[0]} is missing")
    return kind(**{name: _read(hints[name], members[name], f"{place}.{name}") for name in hints})


def _find_subclass(base: type, name: object, place: str) -> type:
    candidates = [base]
    while candidates:
        candidate = candidates.pop()
        if name and getattr(candidate, "kind", None) == name:
            return candidate
        candidates += candidate.__subclasses__()
    raise ValueError(f"{place}.kind cannot be {str(name)[:40]}")


@cache
def field_types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}
