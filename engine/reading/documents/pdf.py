"""The text of a PDF's pages with its positions, and a picture of a page, both from PDFium.

Positions are in points from the bottom left of the page.
"""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from ctypes import c_double
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.errors import SightcastError
from engine.tasks import checkpoint

MOST_PAGES = 200
_MOST_LETTERS = 20_000  # on one page; a printout has about 1,500
_SCAN_SHARE = 0.5  # of a page that one picture covers
_PDFIUM = threading.Lock()  # the library may be used by one thread at a time
_PLAIN = str.maketrans("−–—‐‑\xad\x02\ufffe\xa0\u202f", "--------  ")
# These are shares of a letter's height.
_SAME_LINE, _WORD_GAP, _PHRASE_GAP = 0.2, 0.15, 0.9


class Letter(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    height: float


@dataclass(frozen=True)
class Phrase:
    """Letters on one line with no wide gap among them, in whichever order they were drawn."""

    letters: Sequence[Letter]

    @property
    def text(self) -> str:
        return "".join(letter.text for letter in self.letters)

    @property
    def left(self) -> float:
        return self.letters[0].left

    @property
    def centre(self) -> float:
        return (self.left + self.letters[-1].right) / 2

    @property
    def baseline(self) -> float:
        return self.letters[0].baseline

    def part(self, start: int, end: int | None = None) -> "Phrase":
        return Phrase(self.letters[start:end])


@dataclass(frozen=True)
class Page:
    number: int  # from 1
    size: tuple[float, float]
    lines: list[list[Phrase]]  # from the top down, each from left to right
    is_scan: bool  # it is a picture, and any text on it may have been guessed from that picture

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for line in self.lines for phrase in line]


@dataclass(frozen=True)
class Picture:
    """Rows of red, green and blue bytes, each `stride` bytes long."""

    width: int
    height: int
    stride: int
    pixels: bytes


def is_pdf(content: bytes) -> bool:
    return content[:1024].lstrip(b"\xef\xbb\xbf\0\t\r\n ").startswith(b"%PDF-")


def read_pages(content: bytes) -> list[Page]:
    with _opened(content) as document:
        if len(document) > MOST_PAGES:
            raise SightcastError(f"The PDF is over the limit of {MOST_PAGES} pages. Split it.")
        return [_page(document, index) for index in range(len(document))]


def picture_of(content: bytes, number: int, longer_side: int = 2000) -> Picture:
    with _opened(content) as document, closing(document[number - 1]) as page:
        scale = longer_side / max(page.get_size())
        with closing(page.render(scale=scale, rev_byteorder=True)) as bitmap:
            return Picture(bitmap.width, bitmap.height, bitmap.stride, bytes(bitmap.buffer))


@contextmanager
def _opened(content: bytes) -> Iterator[Any]:
    import pypdfium2

    # PDFium repairs a file that is cut short, and would give the pages that are left of it.
    if b"%%EOF" not in content[-2048:]:
        raise SightcastError("The PDF is damaged or incomplete.")
    with _PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(content)) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
                raise SightcastError("The PDF needs a password. Export it without one.") from error
            raise SightcastError("The PDF is damaged or incomplete.") from error


def _page(document: Any, index: int) -> Page:
    from pypdfium2 import raw

    checkpoint()
    with closing(document[index]) as page, closing(page.get_textpage()) as text:
        width, height = page.get_size()
        letters = [*_letters(text)] if text.count_chars() <= _MOST_LETTERS else []
        is_scan = False
        for drawn in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_TEXT]):
            if drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
                left, bottom, right, top = drawn.get_bounds()
                is_large = (right - left) * (top - bottom) > _SCAN_SHARE * width * height
                is_scan |= is_large or not letters
            else:  # recognised text is laid over a scan in invisible letters
                mode = raw.FPDFTextObj_GetTextRenderMode(drawn)
                is_scan |= mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        return Page(index + 1, (width, height), _lines(letters), is_scan)


def _letters(text: Any) -> Iterator[Letter]:
    """The spaces and line ends that PDFium infers are left out: they follow the drawing order."""
    from pypdfium2 import raw

    x, y = c_double(), c_double()
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        is_character = 0 < code < 0xD800 or 0xDFFF < code <= 0x10FFFF
        letter = chr(code).translate(_PLAIN) if is_character else "\ufffd"
        is_drawn = not raw.FPDFText_IsGenerated(text, index)
        if is_drawn and raw.FPDFText_GetCharOrigin(text, index, x, y):
            _, bottom, right, top = text.get_charbox(index, loose=True)
            yield Letter(letter, x.value, right, y.value, top - bottom)


def _lines(letters: list[Letter]) -> list[list[Phrase]]:
    lines: list[list[Letter]] = []
    for letter in sorted(letters, key=lambda letter: -letter.baseline):
        if not lines or lines[-1][0].baseline - letter.baseline > _SAME_LINE * letter.height:
            lines.append([])
        lines[-1].append(letter)
    phrased = (_phrases(sorted(line, key=lambda letter: letter.left)) for line in lines)
    return [line for line in phrased if line]


def _phrases(line: list[Letter]) -> list[Phrase]:
    """A word ends at a gap. The gap may be narrower where a space was drawn in it."""
    phrases: list[list[Letter]] = []
    least_gap = _WORD_GAP
    for letter in line:
        if letter.text.isspace():
            least_gap = _WORD_GAP / 3
            continue
        gap = letter.left - phrases[-1][-1].right if phrases else math.inf
        if not phrases or gap > _PHRASE_GAP * letter.height:
            phrases.append([])
        elif gap > least_gap * letter.height:
            phrases[-1].append(letter._replace(text=" ", left=letter.left - gap, right=letter.left))
        phrases[-1].append(letter)
        least_gap = _WORD_GAP
    return [Phrase(letters) for letters in phrases]
