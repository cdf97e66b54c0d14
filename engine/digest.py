"""Hashes of data, over a serialisation that no renamed class or Python release can change.

Data is written as compact JSON with sorted keys. A dataclass or named tuple becomes an object of
those fields that differ from their defaults, so a field that is added later changes no earlier
hash. An enum member becomes its name, a date or time its ISO form, and every number a float.
"""

import datetime as dt
import hashlib
import json
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from numbers import Real


def digest_of(data: object) -> str:
    """Returns the SHA-256 of the serialised data, in hexadecimal."""
    return hashlib.sha256(serialised(data).encode()).hexdigest()


def serialised(data: object) -> str:
    return json.dumps(_plain(data), sort_keys=True, separators=(",", ":"))


def _plain(data: object) -> object:
    if type(data) is float:  # first, since it is by far the most common
        return data + 0.0
    if isinstance(data, Enum):
        return data.name
    if data is None or isinstance(data, str | bool):
        return data
    if isinstance(data, Real):
        return float(data) + 0.0
    if isinstance(data, dt.date | dt.time):
        return data.isoformat()
    if isinstance(data, tuple) and hasattr(data, "_fields"):
        defaults = getattr(data, "_field_defaults", {})
        return _given(dict(zip(data._fields, data, strict=True)), defaults)
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    if isinstance(data, Mapping):
        return {str(key): _plain(value) for key, value in data.items()}
    if is_dataclass(data):
        values = {field.name: getattr(data, field.name) for field in fields(data)}
        return _given(values, {field.name: field.default for field in fields(data)})
    raise TypeError(f"A {type(data).__name__} has no defined serialisation.")


def _given(values: Mapping[str, object], defaults: Mapping[str, object]) -> dict[str, object]:
    return {
        name: _plain(value)
        for name, value in values.items()
        if value != defaults.get(name, MISSING)
    }
