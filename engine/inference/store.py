"""Frozen dataclasses to and from HDF5. The only module that opens such a file.

A file is built in memory and written whole, because HDF5 has no crash safety. Arrays are datasets
at their path in the object; all else is one JSON document. A checksum covers both.
"""

import datetime as dt
import hashlib
import io
import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Generic, TypeVar

import cattrs
import h5py
import numpy as np

from engine import __version__
from engine.errors import DamagedFileError, SightcastError
from engine.files import write_atomically
from engine.inference.arrays import Array

FORMAT_VERSION = 1
LARGEST_BYTES = 256 * 2**20

T = TypeVar("T")

_ARRAY = "$dataset"
# Defaults are left out, so that a field added later changes no earlier checksum.
_converter = cattrs.Converter(detailed_validation=False, omit_if_default=True)
_converter.register_structure_hook_func(lambda hint: hint == Array, lambda v, _: v)
# A member is stored by its name, so that its wording can change.
_converter.register_unstructure_hook(StrEnum, lambda member: member.name)
_converter.register_structure_hook(StrEnum, lambda name, members: members[name])


@dataclass(frozen=True)
class Stored(Generic[T]):
    content: T
    checksum: str  # of the content alone, so equal content has an equal checksum
    created: dt.datetime
    sightcast_version: str


def save(path: Path, role: str, content: object) -> None:
    document, arrays = _flatten(content)
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs["format"] = np.bytes_(f"sightcast {role}")
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["sightcast_version"] = np.bytes_(__version__)
        file.attrs["created"] = np.bytes_(dt.datetime.now(dt.UTC).isoformat(timespec="seconds"))
        file.attrs["sha256"] = np.bytes_(_checksum(document, arrays))
        file["document"] = np.bytes_(document)
        for name, array in arrays.items():
            file[name] = array
    write_atomically(path, buffer.getvalue(), for_colleagues=True)


def load(path: Path, role: str, content_type: type[T]) -> Stored[T]:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise DamagedFileError(f"{path.name} is larger than a {role} can be (256 MB).")
        raw = path.read_bytes()
    except OSError as error:
        raise DamagedFileError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        with h5py.File(io.BytesIO(raw), "r") as file:
            return _parse(file, path.name, role, content_type)
    except SightcastError:
        raise
    except Exception as error:  # h5py reports damage through most of the built-in error types
        raise DamagedFileError(f"{path.name} is damaged, or is not a Sightcast {role}.") from error


def checksum(content: object) -> str:
    return _checksum(*_flatten(content))


def _parse(file: h5py.File, name: str, role: str, content_type: type[T]) -> Stored[T]:
    attributes = dict(file.attrs)
    if attributes["format"].decode() != f"sightcast {role}":
        raise ValueError("another format")
    if attributes["format_version"] > FORMAT_VERSION:
        raise DamagedFileError(f"{name} was written by a newer Sightcast. Update to open it.")
    arrays: dict[str, Array] = {}

    def read(dataset: str) -> Any:
        if file[dataset].nbytes > LARGEST_BYTES:
            raise ValueError("too large")
        return file[dataset][()]

    def restore(node: dict[str, Any]) -> Any:
        return arrays.setdefault(node[_ARRAY], read(node[_ARRAY])) if _ARRAY in node else node

    document = bytes(read("document"))
    tree = json.loads(document, object_hook=restore)
    digest = _checksum(document, arrays)
    if digest != attributes["sha256"].decode():
        raise ValueError("wrong checksum")
    return Stored(
        _converter.structure(tree, content_type),
        digest,
        dt.datetime.fromisoformat(attributes["created"].decode()),
        attributes["sightcast_version"].decode(),
    )


def _flatten(content: object) -> tuple[bytes, dict[str, Array]]:
    arrays: dict[str, Array] = {}

    def visit(node: Any, path: str) -> Any:
        if isinstance(node, np.ndarray):
            arrays[path] = node
            return {_ARRAY: path}
        if isinstance(node, dict):
            return {key: visit(value, f"{path}/{key}") for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [visit(value, f"{path}/{index}") for index, value in enumerate(node)]
        return node

    return json.dumps(visit(_converter.unstructure(content), "")).encode(), arrays


def _checksum(document: bytes, arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(document)
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.shape}{array.dtype}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
