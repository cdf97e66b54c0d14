"""The cells of an XLSX workbook as text, read as a stream and within the limits on size.

The sheets' XML is read directly, because the quick libraries give no number formats and hold every
cell up to the farthest one, and the thorough ones are ten times too slow for a clinic's history.
"""

import bisect
import datetime as dt
import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Self, TypeAlias
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from engine.errors import SightcastError
from engine.tasks import checkpoint

LARGEST_UNPACKED_BYTES = 250 * 2**20
MOST_ROWS = 1_000_000
MOST_CELLS = 50_000_000

_CHUNK_BYTES = 2**16
_WIDEST_GAP = 50  # a longer run of empty columns is closed up
_BUILT_IN_FORMATS = {
    **dict.fromkeys([9, 10], "0%"),
    **dict.fromkeys([*range(14, 18), 22, *range(27, 32), *range(34, 37), *range(50, 59)], "d"),
    **dict.fromkeys([*range(18, 22), 32, 33, 45, 46, 47], "h"),
}
_FORMAT_PART = re.compile(r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[[^\]]*\]|[_*].|(?i:general)|.')

Lines: TypeAlias = list[tuple[int, list[str]]]
_Cells: TypeAlias = dict[int, dict[int, str]]  # by row and then column
_Format: TypeAlias = Callable[[str], str]


class Formatted(str):
    """A value that the sheet shows with added letters or zeros, such as 123 as H000123."""

    shown: str

    def showing(self, shown: str) -> Self:
        self.shown = shown
        return self


def read_workbook(content: bytes) -> dict[str, Lines]:
    """Gives each sheet's rows that hold anything, with their numbers."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(item.file_size for item in archive.infolist()) > LARGEST_UNPACKED_BYTES:
            limit = LARGEST_UNPACKED_BYTES >> 20
            raise SightcastError(f"The workbook unpacks to more than the limit of {limit} MB.")
        return _Workbook(archive).sheets()
    except SightcastError:
        raise
    except Exception as error:  # zipfile reports damage through many error types
        raise SightcastError("The file is damaged, or is not an XLSX workbook.") from error


def limit_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise SightcastError(f"The file is over the limit of {MOST_ROWS:,} rows. Split it.")


def limit_cells(spanned: int, written: int) -> None:
    """A few cells along a diagonal can span more than the memory holds."""
    if spanned > MOST_CELLS:
        raise SightcastError(f"A sheet spans more than the limit of {MOST_CELLS:,} cells.")
    if spanned > MOST_CELLS // 20 + 20 * written:
        raise SightcastError("A sheet's cells are too scattered to be a table.")


class _Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        main = dict(self._links("").values())["officeDocument"]
        links = self._links(main)
        parts = dict(links.values())
        self._epoch = dt.datetime(1899, 12, 30)
        self._paths: dict[str, str] = {}
        for element in self._elements(main, "workbookPr", "sheet"):
            if element.get("date1904") in ("1", "true"):
                self._epoch = dt.datetime(1904, 1, 1)
            if link := next((v for k, v in element.items() if k.endswith("}id")), None):
                role, path = links[link]
                if role == "worksheet" and path not in self._paths.values():
                    self._paths[element.attrib["name"]] = path
        self._strings = [*map(_text_of, self._elements(parts.get("sharedStrings"), "si"))]
        self._formats = self._read_formats(parts.get("styles"))
        self._value = lru_cache(2**14)(self._read_value)

    def sheets(self) -> dict[str, Lines]:
        return {name: _as_lines(self._cells(path)) for name, path in self._paths.items()}

    def _elements(self, path: str | None, *names: str) -> Iterator[Element]:
        """Gives the elements of these names, from the top two levels under a part's root.

        The tree is built a chunk at a time. Each element is taken out of it as soon as the next
        has begun, which is twice as quick as asking the parser for an event at each.
        """
        if path is None:
            return
        builder = TreeBuilder()
        holder, parser = builder.start("holder", {}), XMLParser(target=builder)

        def taken(parent: Element, depth: int, *, is_whole: bool) -> Iterator[Element]:
            children = parent[:]
            whole = len(children) if is_whole else len(children) - 1
            del parent[: max(whole, 0)]
            for index, child in enumerate(children):
                if child.tag.rpartition("}")[2] in names:
                    yield from [child] if index < whole else ()
                elif depth < 2:
                    yield from taken(child, depth + 1, is_whole=index < whole)

        with self._archive.open(path) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                checkpoint()
                if b"<!DOCTYPE" in chunk.replace(b"\0", b""):
                    raise SightcastError("The workbook holds XML with a DTD, which is not read.")
                parser.feed(chunk)
                yield from taken(holder, 0, is_whole=False)
        parser.close()
        yield from taken(holder, 0, is_whole=True)

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The role and the path of each part that this part refers to."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.attrib["Id"]: (
                link.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
            )
            for link in self._elements(listing, "Relationship")
        }

    def _read_formats(self, path: str | None) -> dict[str, _Format]:
        """By the number of a cell's style, for the styles that change what a value means."""
        codes = {str(number): code for number, code in _BUILT_IN_FORMATS.items()}
        used: list[str] = []
        for element in self._elements(path, "numFmts", "cellXfs"):
            if element.tag.endswith("numFmts"):
                codes |= {one.attrib["numFmtId"]: one.attrib["formatCode"] for one in element}
            else:
                used = [style.get("numFmtId", "") for style in element]
        formats = {key: _format_of(codes[key], self._epoch) for key in codes.keys() & used}
        return {str(style): found for style, key in enumerate(used) if (found := formats.get(key))}

    def _limit_rows(self, path: str) -> None:
        """Counts the rows that have a value without parsing them, so that a refusal is quick."""
        rows = 0
        with self._archive.open(path) as stream:
            while chunk := stream.read(16 * _CHUNK_BYTES):
                checkpoint()
                rows += sum(b"v>" in row or b"is>" in row for row in chunk.split(b"row>")[1:])
                limit_rows(rows)

    def _cells(self, path: str) -> _Cells:
        self._limit_rows(path)
        rows: _Cells = {}
        merged, line = [], 0
        for element in self._elements(path, "row", "mergeCell"):
            if element.tag.endswith("mergeCell"):
                merged.append(element.attrib["ref"])
                continue
            line, column, own = int(element.get("r") or line + 1), -1, {}
            namespace = element.tag.removesuffix("row")
            value_tag, inline_tag = f"{namespace}v", f"{namespace}is"
            for cell in element:
                place = cell.get("r")
                column = _column_index(place.rstrip("0123456789")) if place else column + 1
                if written := cell.findtext(value_tag):
                    text = self._value(written, cell.get("t"), cell.get("s"))
                else:
                    inline = cell.find(inline_tag)
                    text = "" if inline is None else _text_of(inline)
                if text:
                    own[column] = text
            if own:
                rows[line] = own
                limit_rows(len(rows))
        _fill_merged(rows, merged)
        return rows

    def _read_value(self, written: str, sort: str | None, style: str | None) -> str:
        if sort in (None, "n"):
            return self._formats.get(style or "0", _number)(written)
        if sort == "s":
            return self._strings[int(written)]
        return str(written == "1") if sort == "b" else written.strip()


def _text_of(string: Element) -> str:
    """Joins a string's runs, and leaves out its phonetic guide."""
    if len(string) == 1 and string[0].tag.endswith("t"):
        text = string[0].text or ""
    else:
        runs = (run for part in string if not part.tag.endswith("rPh") for run in part.iter())
        text = "".join(run.text or "" for run in runs if run.tag.rpartition("}")[2] == "t")
    if "_x" in text:
        text = re.sub(r"_x(00[0-9A-F]{2})_", lambda code: chr(int(code[1], 16)), text)
    return text.strip()


def _number(text: str) -> str:
    return f"{float(text):.15g}"


def _format_of(code: str, epoch: dt.datetime) -> _Format | None:
    """Dates and per cents become what they stand for. No format rounds a value."""
    parts = [*_FORMAT_PART.finditer(code[:200].partition(";")[0])]
    marks = "".join(part[0] for part in parts if len(part[0]) == 1).casefold()
    if re.search("[dmyhs]", marks) and not re.search(r"(?<![.0])00", marks):
        return lambda text: _moment(text, epoch)
    if "%" in marks:
        return lambda text: f"{100 * float(text):.14g}%"
    pieces = [_piece(part) for part in parts]
    literal = "".join(filter(None, pieces))
    if literal.strip() == "%":
        return lambda text: f"{_number(text)}%"
    zeros = marks.count("0")
    if re.search("[.,?]|e[+-]", marks) or None not in pieces or not (literal.strip() or zeros > 1):
        return None

    def shown(text: str) -> str:
        if not (digits := _number(text)).isdecimal():
            return digits
        return Formatted(digits).showing(_laid_out(digits.zfill(zeros), pieces))

    return shown


def _piece(part: re.Match[str]) -> str | None:
    """The text that a part of a format adds, or None where it stands for a digit."""
    if part[0].casefold() in ("0", "#", "@", "general"):
        return None
    return part["quoted"] or part["escaped"] or (part[0] if len(part[0]) == 1 else "")


def _laid_out(digits: str, pieces: list[str | None]) -> str:
    """Fills the places from the right. The first place takes all the digits that are left."""
    first, text = pieces.index(None), ""
    for index, piece in reversed([*enumerate(pieces)]):
        if piece is None:
            digits, piece = ("", digits) if index == first else (digits[:-1], digits[-1:])
        text = piece + text
    return text.strip()


def _moment(text: str, epoch: dt.datetime) -> str:
    days = float(text)
    if not 0 <= days < 2_900_000:
        return _number(text)
    moment = epoch + dt.timedelta(seconds=round(days * 86_400))
    if days < 1:
        return moment.time().isoformat()
    return moment.isoformat().removesuffix("T00:00:00")


@lru_cache(maxsize=1024)
def _column_index(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(letters)
    return sum((ord(mark) - 64) * 26**place for place, mark in enumerate(reversed(letters))) - 1


def _fill_merged(rows: _Cells, blocks: list[str]) -> None:
    """A merged cell holds for its block. Words merged sideways are a caption, and stay in the
    block's first column."""
    lines, filled = sorted(rows), 0
    written = sum(map(len, rows.values()))
    for block in blocks:
        checkpoint()
        corners = [(_column_index(x), int(y)) for x, y in re.findall(r"([A-Z]+)\$?(\d+)", block)]
        (left, top), (right, bottom) = corners[0], corners[-1]
        if value := rows.get(top, {}).get(left):
            is_caption = not re.fullmatch(r"[-+\d.:T%]+", value)
            columns = range(left, left + 1 if is_caption else right + 1)
            own = lines[bisect.bisect_left(lines, top) : bisect.bisect_right(lines, bottom)]
            limit_cells(filled := filled + len(own) * len(columns), written)
            for line in own:
                rows[line].update(dict.fromkeys(columns, value))


def _as_lines(rows: _Cells) -> Lines:
    used: set[int] = set()
    for own in rows.values():
        used.update(own)
    columns: list[int] = []
    for column in sorted(used):
        after = columns[-1] + 1 if columns else 0
        columns += range(after if column - after <= _WIDEST_GAP else column, column + 1)
    limit_cells(len(rows) * len(columns), sum(map(len, rows.values())))
    lines = []
    for line in sorted(rows):
        checkpoint()
        own = rows.pop(line)
        lines.append((line, [own.get(column, "") for column in columns]))
    return lines
