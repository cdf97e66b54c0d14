"""An XLSX workbook's cells as text, within the limits on size."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator

from engine.errors import SightcastError

LARGEST_UNPACKED_BYTES = 250 * 2**20
MOST_ROWS = 1_000_000
MOST_CELLS = 50_000_000


def read_workbook(content: bytes) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineWorkbook

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        _limit_workbook(archive)
        padded, book = _zero_padded(archive), CalamineWorkbook.from_filelike(io.BytesIO(content))
        return {
            name: [
                [
                    padded.get((row, column, text := _cell_text(value))) or text
                    for column, value in enumerate(values, start=1)
                ]
                for row, values in enumerate(
                    book.get_sheet_by_name(name).to_python(skip_empty_area=False), start=1
                )
            ]
            for name in book.sheet_names
        }
    except SightcastError:
        raise
    except Exception as error:  # zipfile reports damage through many error types
        raise SightcastError("The file is damaged, or is not an XLSX workbook.") from error


def limit_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise SightcastError(f"The file is over the limit of {MOST_ROWS:,} rows. Split it.")


def _limit_workbook(archive: zipfile.ZipFile) -> None:
    if sum(item.file_size for item in archive.infolist()) > LARGEST_UNPACKED_BYTES:
        limit = LARGEST_UNPACKED_BYTES >> 20
        raise SightcastError(f"The workbook unpacks to more than the limit of {limit} MB.")
    # One far corner makes the reader hold every cell up to it.
    for xml in _worksheets(archive):
        rows = max(map(int, re.findall(rb'r="[A-Z]*(\d{1,9})"', xml)), default=0)
        width = max(map(_column_number, {*re.findall(rb'r="([A-Z]{1,3})\d', xml)}), default=0)
        limit_rows(rows)
        if rows * width > MOST_CELLS:
            raise SightcastError(f"A sheet spans more than the limit of {MOST_CELLS:,} cells.")


def _zero_padded(archive: zipfile.ZipFile) -> dict[tuple[int, int, str], str]:
    """By row, column and value: an ID that shows as 00123 is 123 under the format 00000."""
    styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    widths = dict(re.findall(rb'numFmtId="(\d+)" formatCode="(00+)"', styles))
    formats = re.findall(rb'<xf [^>]*?numFmtId="(\d+)"', styles.partition(b"<cellXfs")[2])
    cell = re.compile(rb'<c r="([A-Z]+)(\d+)" s="(\d+)"(?: t="n")?><v>(\d+)</v>')
    return {
        (int(row), _column_number(letters), value.decode()): value.decode().zfill(len(zeros))
        for xml in (_worksheets(archive) if widths else ())
        for letters, row, style, value in cell.findall(xml)
        if (zeros := widths.get(formats[int(style)]))
    }


def _worksheets(archive: zipfile.ZipFile) -> Iterator[bytes]:
    return (archive.read(name) for name in archive.namelist() if "worksheets/" in name)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat() if isinstance(value, dt.date | dt.time) else str(value)
