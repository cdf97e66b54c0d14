"""Tests, events and headlines as the JSON text that their rows hold."""

import datetime as dt
import zlib
from enum import Enum, IntEnum, StrEnum
from functools import lru_cache
from typing import Any, TypeVar

import sqlalchemy as sa
from cattrs.preconf.json import make_converter
from cattrs.strategies import use_class_methods
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

T = TypeVar("T")


_converter = make_converter(detailed_validation=False)
_converter.register_unstructure_hook(dt.time, dt.time.isoformat)
_converter.register_structure_hook(dt.time, lambda text, _: dt.time.fromisoformat(text))
# A member is stored by its name, so that its wording can change.
for _base in (Enum, StrEnum):
    _converter.register_unstructure_hook(_base, lambda member: member.name)
    _converter.register_structure_hook(_base, lambda name, members: members[name])
_converter.register_unstructure_hook(IntEnum, int)
_converter.register_structure_hook(IntEnum, lambda number, members: members(number))
use_class_methods(_converter, "from_json", "to_json")

dumps = _converter.dumps
loads = _converter.loads


def sealed(value: object) -> dict[str, object]:
    """The cells `content` and `checksum` of a row that holds a test or an event."""
    text = dumps(value)
    return {"content": text, "checksum": zlib.crc32(text.encode())}


def is_intact(raw: bytes, checksum: int) -> bool:
    return zlib.crc32(raw) == checksum


@lru_cache(maxsize=64)  # an import reads a patient's tests again for each of their files
def unsealed(raw: bytes, checksum: int, value_type: type[T]) -> T | None:
    """Returns None if the row is damaged."""
    try:
        return loads(raw, value_type) if is_intact(raw, checksum) else None
    except (ValueError, KeyError, TypeError):  # it was damaged before it was given a checksum
        return None


class as_bytes(sa.FunctionElement[bytes]):
    """Reads a text column undecoded, because damage can leave text that no driver will decode."""

    type = sa.LargeBinary()
    inherit_cache = True


@compiles(as_bytes)
def _compile_as_bytes(element: as_bytes, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"CAST({column} AS BLOB)"
    return f"convert_to({column}, 'UTF8')"
