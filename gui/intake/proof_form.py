"""Shows a PDF's page beside the values that were read from it, for a person to compare."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QRadioButton, QScrollArea, QTabWidget, QWidget

from engine.errors import Question, SightcastError
from engine.kinds.registry import readers
from engine.reading.answers import Answers
from engine.reading.documents.pdf import picture_of
from engine.reading.documents.proof import Proof, UnconfirmedPageError
from engine.summary import raised
from gui.widgets.basics import STRETCH, column, grid_layout, holder, label, row
from gui.widgets.form import FormDialog
from gui.widgets.theme import font

_CELL = QSize(26, 19)
_VALUES_WIDTH = 560


def proofs_with_pages(content: bytes, given: Answers) -> list[tuple[Proof, QImage]]:
    """Runs on a worker. It reads the file again, since what was read from it is not stored."""
    try:
        readers().read(content, given)
    except UnconfirmedPageError as asked:
        return [(proof, _image(asked.document, proof.page)) for proof in asked.proofs]
    raise SightcastError("This file has no page to confirm. Start it again.")


class ProofForm(FormDialog):
    """No answer is preselected, so that Enter cannot confirm a page that nobody has looked at."""

    def __init__(
        self,
        parent: QWidget,
        name: str,
        question: Question,
        given: Answers,
        proofs: Sequence[tuple[Proof, QImage]],
    ) -> None:
        super().__init__(parent, "Was this page read correctly?", question.text, "Continue", 900)
        self._option, self.answers = question.option, given
        self.pages = QTabWidget(tabBarAutoHide=True)
        for proof, image in proofs:
            picture = _Page(image)
            page, values = _scrolling(picture, "The page"), _scrolling(_values(proof), "Values")
            # A scroll bar that came and went would change the page's width, and so its height.
            page.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
            enlarge = QCheckBox("Enlarge")
            enlarge.toggled.connect(picture.enlarge)
            values.setFixedWidth(_VALUES_WIDTH)
            sides = row(
                column(row(label(f"{name}, page {proof.page}", bold=True), STRETCH, enlarge), page),
                column(label("As Sightcast read it", bold=True), values),
                spacing=18,
            )
            self.pages.addTab(holder(sides), f"Page {proof.page}")
        self.body.insertWidget(0, self.pages, 1)
        self.choices = {value: QRadioButton(raised(t)) for value, t in question.choices.items()}
        self.buttons.insertLayout(0, row(*self.choices.values(), spacing=18))
        self.resize((parent.parentWidget() or parent).size() - QSize(40, 30))

    def adjustSize(self) -> None:
        """A message under the pages must not shrink them."""

    def save(self) -> None:
        chosen = [value for value, choice in self.choices.items() if choice.isChecked()]
        if not chosen:
            raise SightcastError("Give an answer, or cancel to leave the file waiting.")
        self.answers = self.answers.plus(self._option, chosen[0])


class _Page(QWidget):
    """The page, as wide as there is room for."""

    def __init__(self, image: QImage) -> None:
        super().__init__()
        self._image = image

    def enlarge(self, wanted: bool) -> None:
        self.setMinimumWidth(2 * self.width() if wanted else 0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return width * self._image.height() // self._image.width()

    def paintEvent(self, _event: QPaintEvent) -> None:
        sharpness = self.devicePixelRatioF()
        smooth = Qt.TransformationMode.SmoothTransformation
        scaled = self._image.scaledToWidth(round(self.width() * sharpness), smooth)
        scaled.setDevicePixelRatio(sharpness)
        with QPainter(self) as painter:
            painter.drawImage(0, 0, scaled)


class _Grid(QWidget):
    """Numbers in the rows and columns of their places."""

    def __init__(self, title: str, numbers: Mapping[tuple[float, float], str]) -> None:
        super().__init__()
        self._numbers = numbers
        self._columns = sorted({x for x, _ in numbers})
        self._rows = sorted({y for _, y in numbers}, reverse=True)
        self.setFixedSize(_CELL.width() * len(self._columns), _CELL.height() * len(self._rows))
        self.setAccessibleName(f"{title}: {' '.join(numbers.values())}")
        self.setFont(font(12))

    def paintEvent(self, _event: QPaintEvent) -> None:
        width, height = _CELL.width(), _CELL.height()
        across = width * sum(x < 0 for x in self._columns)
        down = height * sum(y > 0 for y in self._rows)
        with QPainter(self) as painter:
            painter.setPen(self.palette().mid().color())
            painter.drawLine(across, 0, across, self.height())
            painter.drawLine(0, down, self.width(), down)
            painter.setPen(self.palette().text().color())
            for (x, y), text in self._numbers.items():
                left, top = width * self._columns.index(x), height * self._rows.index(y)
                painter.drawText(
                    QRectF(left, top, width, height), Qt.AlignmentFlag.AlignCenter, text
                )


def _image(document: bytes, page: int) -> QImage:
    picture = picture_of(document, page)
    size = (picture.width, picture.height, picture.stride)
    return QImage(picture.pixels, *size, QImage.Format.Format_RGB888).copy()


def _values(proof: Proof) -> QWidget:
    """The first grid stands beside the words, and the others under them, as on the page."""
    words = grid_layout(12, 1)
    for index, (name, value) in enumerate(proof.values.items()):
        words.addWidget(label(name, 12, role="muted"), index, 0)
        words.addWidget(label(value, 12, wrap=True), index, 1)
    words.setColumnStretch(1, 1)
    layout = grid_layout(16, 14)
    layout.addLayout(words, 0, 0)
    for index, (title, numbers) in enumerate(proof.grids.items(), start=1):
        titled = column(STRETCH, label(title, 12, role="muted"), _Grid(title, numbers), spacing=3)
        layout.addLayout(titled, *divmod(index, 2))
    return holder(column(layout, STRETCH))


def _scrolling(content: QWidget, name: str) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setAccessibleName(name)
    area.setWidget(content)
    return area
