"""A clinic's logo, from whatever picture file they have."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QSize, Qt
from PySide6.QtGui import QImageReader

from engine.errors import SightcastError

_LARGEST = QSize(720, 180)  # about 400 dots an inch as printed
_MOST_PIXELS = 50_000_000


def read_logo(path: Path) -> bytes:
    """Returns the picture as a PNG, scaled to the size at which it is printed."""
    reader = QImageReader(str(path))
    reader.setAutoTransform(True)
    size = reader.size()
    image = reader.read() if 0 < size.width() * size.height() <= _MOST_PIXELS else None
    if image is None or image.isNull():
        raise SightcastError(
            "The logo must be a PNG, JPEG or SVG picture of at most 50 megapixels."
        )
    smooth = Qt.TransformationMode.SmoothTransformation
    buffer = QBuffer()
    image.scaled(_LARGEST, Qt.AspectRatioMode.KeepAspectRatio, smooth).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())
