"""The elements of a DICOM object (PS3.5 section 7), from a file or from an XML dump of one.

pydicom supplies the dictionary and the character sets. It does not walk the file, because it
builds an object for every element, and that took three quarters of the time of an import. Here a
value stays as bytes until it is asked for. The tests compare the two readings.
"""

import re
import struct
import unicodedata
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element

from engine.errors import SightcastError
from engine.reading.table import LARGEST_BYTES

ENCAPSULATED_PDF = "1.2.840.10008.5.1.4.1.1.104.1"

_PREAMBLE_BYTES = 132
_DEFLATED, _BIG_ENDIAN = "1.2.840.10008.1.2.1.99", "1.2.840.10008.1.2.2"
_FILE_HEADER_GROUP, _DELIMITER_GROUP = 0x0002, 0xFFFE
_ITEM, _ITEM_END, _SEQUENCE_END = 0xE000, 0xE00D, 0xE0DD
_UNDEFINED_LENGTH = 0xFFFFFFFF
# Value representations, by whether their length takes two bytes or four.
_SHORT = frozenset(b"AE AS AT CS DA DS DT FD FL IS LO LT PN SH SL SS ST TM UI UL US".split())
_LONG = frozenset(b"OB OD OF OL OV OW SQ SV UC UN UR UT UV".split())
_UNKNOWN = b"UN"
_BINARY_NUMBERS = {b"FL": "f", b"FD": "d", b"US": "H", b"SS": "h", b"UL": "L", b"SL": "l"}
_FAMILY_NAME_FIRST = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HANGUL")


@dataclass(frozen=True)
class _Syntax:
    order: str  # of bytes, as `struct` writes it
    explicit: bool  # whether each element states its value representation


class DataSet:
    """Values by their DICOM keywords. One that is absent reads as empty."""

    __slots__ = ("_elements", "_syntax")

    def __init__(self, elements: dict[int, tuple[bytes, Any]], syntax: _Syntax) -> None:
        """Each element is its value representation, with its bytes, its text or its items."""
        self._elements, self._syntax = elements, syntax

    def text(self, keyword: str) -> str:
        return self._text(_entry(keyword)[0])

    def number(self, keyword: str) -> float | None:
        tag, usual = _entry(keyword)
        kind, value = self._elements.get(tag, _ABSENT)
        if not value:
            return None
        code = _BINARY_NUMBERS.get(usual if kind == _UNKNOWN else kind)
        if code and type(value) is bytes:
            return float(struct.unpack(self._syntax.order + code, value)[0])
        return float(text) if (text := self._text(tag)) else None

    def content(self, keyword: str) -> bytes:
        value = self._elements.get(_entry(keyword)[0], _ABSENT)[1]
        return bytes.fromhex(value.replace("\\", "")) if isinstance(value, str) else bytes(value)

    def items(self, keyword: str) -> list["DataSet"]:
        kind, value = self._elements.get(_entry(keyword)[0], _ABSENT)
        if type(value) is list:
            return value
        return _read_items(value, 0, _within(self._syntax, kind), len(value))[0] if value else []

    def first(self, keyword: str) -> "DataSet":
        """A sequence's first item, or an empty one."""
        items = self.items(keyword)
        return items[0] if items else _EMPTY

    def private(self, group: int, creator: str) -> dict[int, str]:
        """The text in the block that a maker reserved, by the last byte of each tag.

        Anonymisers may remove the creator's name, and then the first block is taken.
        """
        own = [tag for tag in self._elements if tag >> 16 == group]
        reserved = (tag for tag in own if tag & 0xFFFF < 0x100 and creator in self._text(tag))
        block = next(reserved, 0x10) & 0xFF
        return {
            tag & 0xFF: self._text(tag)
            for tag in own
            if tag >> 8 & 0xFF == block and not isinstance(self._elements[tag][1], list)
        }

    def patient_name(self) -> str:
        """In the first of its alphabetic, ideographic and phonetic forms that is filled in."""
        forms = [form for form in self.text("PatientName").split("=") if form.strip("^ ")]
        family, given, *_ = [*(forms or [""])[0].split("^"), ""]
        script = unicodedata.name((family or " ")[0], "")
        parts = (family, given) if script.startswith(_FAMILY_NAME_FIRST) else (given, family)
        return " ".join(parts).strip()

    def _text(self, tag: int) -> str:
        value = self._elements.get(tag, _ABSENT)[1]
        if type(value) is bytes:
            is_plain = value.isascii() and b"\x1b" not in value
            value = value.decode() if is_plain else self._decoded(value)
        return value.strip("\0 ")

    def _decoded(self, value: bytes) -> str:
        from pydicom.charset import convert_encodings, decode_bytes

        named = self._elements.get(_entry("SpecificCharacterSet")[0], _ABSENT)[1]
        sets = [name.strip("\0 ") for name in named.decode("latin-1").split("\\")]
        with warnings.catch_warnings(action="ignore"):  # they quote patients' details
            return decode_bytes(value, convert_encodings(sets), set(b"^=\r\n\t"))


_ABSENT = (_UNKNOWN, b"")
_EMPTY = DataSet({}, _Syntax("<", explicit=True))


def is_dicom(content: bytes) -> bool:
    """Whether a file has the usual preamble, or begins at its first tag."""
    bare = content[:2] in (b"\x02\x00", b"\x08\x00") and content[3:4] == b"\x00"
    return content[128:_PREAMBLE_BYTES] == b"DICM" or bare


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Values are decoded when they are asked for, so this goes around all use of a data set."""
    try:
        yield
    except (
        *(struct.error, zlib.error, RecursionError, ValueError),
        *(TypeError, AttributeError, LookupError, OverflowError),  # a value of the wrong kind
    ) as error:
        raise SightcastError("The DICOM file is damaged or incomplete.") from error


@refusing_damage()
def read_data_set(content: bytes) -> DataSet:
    position = _PREAMBLE_BYTES if content[128:_PREAMBLE_BYTES] == b"DICM" else 0
    syntax = _syntax_at(content, position, "<")
    header, position = _read_elements(content, position, syntax, len(content), _FILE_HEADER_GROUP)
    transfer_syntax = header.text("TransferSyntaxUID")
    if transfer_syntax == _DEFLATED:
        content, position = _inflated(content[position:]), 0
    syntax = _syntax_at(content, position, ">" if transfer_syntax == _BIG_ENDIAN else "<")
    return _read_elements(content, position, syntax, len(content))[0]


@refusing_damage()
def dumped_data_set(parent: Element) -> DataSet:
    """From XML in which each element is an `attr`, as Zeiss FORUM and dcm4che write it."""
    elements: dict[int, tuple[bytes, Any]] = {}
    for attribute in parent.iterfind("attr"):
        tag, kind = attribute.get("tag", ""), attribute.get("vr", "UN").encode()
        if not re.fullmatch("[0-9A-Fa-f]{8}", tag) or int(tag, 16) in elements:
            raise ValueError("a tag is malformed or repeated")
        items = [dumped_data_set(item) for item in attribute.iterfind("item")]
        text = (attribute.text or "").strip()
        elements[int(tag, 16)] = (kind, items if items or kind == b"SQ" else text)
    return DataSet(elements, _EMPTY._syntax)


@cache
def _entry(keyword: str) -> tuple[int, bytes]:
    """A keyword's tag and its usual value representation."""
    from pydicom.datadict import dictionary_VR, keyword_dict

    return keyword_dict[keyword], dictionary_VR(keyword).encode()


def _syntax_at(content: bytes, position: int, order: str) -> _Syntax:
    """The first element shows the syntax, which some devices misstate in the file's header."""
    kind = content[position + 4 : position + 6]
    return _Syntax(order, explicit=kind in _SHORT or kind in _LONG)


def _within(syntax: _Syntax, kind: bytes) -> _Syntax:
    """A sequence that its writer did not know is implicit little endian (PS3.5 6.2.2)."""
    return _Syntax("<", explicit=False) if kind == _UNKNOWN and syntax.explicit else syntax


_HEADERS = {order: struct.Struct(f"{order}HH2sH").unpack_from for order in "<>"}
_PLAIN_HEADERS = {order: struct.Struct(f"{order}HHL").unpack_from for order in "<>"}


def _read_elements(
    content: bytes, position: int, syntax: _Syntax, end: int | None, only_group: int | None = None
) -> tuple[DataSet, int]:
    """Reads up to `end` or, with none, to the item's delimiter. Also returns where it stopped."""
    header, plain_header = _HEADERS[syntax.order], _PLAIN_HEADERS[syntax.order]
    explicit, limit = syntax.explicit, len(content) if end is None else end
    elements: dict[int, tuple[bytes, Any]] = {}
    while end is None or position < end:
        group, element, kind, length = header(content, position)
        if only_group and group != only_group:
            break
        if group == _DELIMITER_GROUP:
            if element != _ITEM_END or end is not None:
                raise ValueError("a delimiter is out of place")
            return DataSet(elements, syntax), position + 8
        if not (explicit and kind in _SHORT):
            if explicit and kind in _LONG:
                position += 4
            else:
                kind = _UNKNOWN
            length = plain_header(content, position)[2]
        position += 8
        if length == _UNDEFINED_LENGTH:
            is_pixels = kind in (b"OB", b"OW")
            items, position = _read_items(content, position, _within(syntax, kind), None, is_pixels)
            elements[group << 16 | element] = (kind, items)
        else:
            elements[group << 16 | element] = (kind, content[position : position + length])
            position += length
    if position > limit:
        raise ValueError("a value is cut short")
    return DataSet(elements, syntax), position


def _read_items(
    content: bytes, position: int, syntax: _Syntax, end: int | None, is_pixels: bool = False
) -> tuple[list[DataSet], int]:
    """Reads a sequence up to `end` or, with none, to its delimiter. Pixels are passed over."""
    header, items = _PLAIN_HEADERS[syntax.order], []
    while end is None or position < end:
        group, element, length = header(content, position)
        position += 8
        if group == _DELIMITER_GROUP and element == _SEQUENCE_END:
            break
        if group != _DELIMITER_GROUP or element != _ITEM:
            raise ValueError("a sequence holds something other than items")
        if is_pixels:
            position += length
            continue
        item_end = None if length == _UNDEFINED_LENGTH else position + length
        if item_end and item_end > len(content):
            raise ValueError("an item is cut short")
        item, position = _read_elements(content, position, syntax, item_end)
        items.append(item)
    return items, position


def _inflated(packed: bytes) -> bytes:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    content = inflater.decompress(packed, LARGEST_BYTES + 1)
    if len(content) > LARGEST_BYTES:
        raise SightcastError(
            f"The file unpacks to more than the limit of {LARGEST_BYTES >> 20} MB."
        )
    if not inflater.eof:
        raise ValueError("the deflated data is cut short")
    return content
