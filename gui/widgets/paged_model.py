"""A list that reads its rows a page at a time, as far as it is scrolled."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt

from engine.errors import UnreachableError
from gui.widgets.list_delegate import Index

T = TypeVar("T")
_ROOT = QModelIndex()
_PAGE = 60


class PagedModel(QAbstractListModel, Generic[T]):
    def __init__(
        self, fetch: Callable[[int, int], Sequence[T]], spoken: Callable[[T], str]
    ) -> None:
        """`fetch` takes a limit and an offset. `spoken` words a row for screen readers."""
        super().__init__()
        self._fetch, self._spoken = fetch, spoken
        self.rows: list[T] = []
        self.complete = True

    def reload(self, *, from_the_top: bool = False) -> bool:
        """Returns whether anything changed."""
        wanted = _PAGE if from_the_top else max(_PAGE, len(self.rows))
        rows = list(self._fetch(wanted + 1, 0))
        self.complete = len(rows) <= wanted
        if rows[:wanted] == self.rows:
            return False
        self.beginResetModel()
        self.rows = rows[:wanted]
        self.endResetModel()
        return True

    def canFetchMore(self, _parent: Index = _ROOT) -> bool:
        return not self.complete

    def fetchMore(self, _parent: Index = _ROOT) -> None:
        self.complete = True
        with suppress(UnreachableError):  # the window says so already
            more = list(self._fetch(_PAGE + 1, len(self.rows)))
            self.complete = len(more) <= _PAGE
            if more:
                self.beginInsertRows(_ROOT, len(self.rows), len(self.rows) + len(more[:_PAGE]) - 1)
                self.rows += more[:_PAGE]
                self.endInsertRows()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return self._spoken(self.rows[index.row()]) if role == Qt.ItemDataRole.DisplayRole else None
