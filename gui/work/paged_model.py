"""A list that reads its rows a page at a time, as far as it is scrolled."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeAlias, TypeVar

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt, Signal

from gui.widgets.list_delegate import Index
from gui.work.engine import Engine

T = TypeVar("T")
Fetch: TypeAlias = Callable[[int, int], Sequence[T]]  # It takes a limit and an offset.

_ROOT = QModelIndex()
_PAGE = 60


class PagedModel(QAbstractListModel, Generic[T]):
    reloaded = Signal(bool, bool)  # whether the rows changed, and whether they start afresh

    def __init__(self, engine: Engine, spoken: Callable[[T], str]) -> None:
        """`spoken` words a row for screen readers."""
        super().__init__()
        self._engine, self._spoken = engine, spoken
        self._fetch: Fetch[T] = lambda _limit, _offset: ()
        self._afresh = False
        self._once_read: Callable[[], object] | None = None
        self.rows: list[T] = []
        self.complete = True

    def ask(self, fetch: Fetch[T]) -> None:
        """Replaces the rows with the answer to a new question. `fetch` runs on a worker."""
        self._fetch, self._afresh, self._once_read = fetch, True, None
        self.reload()

    def reload(self) -> None:
        """Asks the same question again, for as many rows as are there now."""
        wanted = _PAGE if self._afresh else max(_PAGE, len(self.rows))
        self._engine.read(
            self, partial(self._fetch, wanted + 1, 0), partial(self._replace, wanted), self._fail
        )

    def once_read(self, call: Callable[[], object]) -> None:
        """Waits until the rows answer the latest question, and gives up if that changes."""
        if self._engine.is_reading(self):
            self._once_read = call
        elif not self._afresh:
            call()

    def stop_waiting(self) -> None:
        """Drops the call that `once_read` holds, because the user has done something else."""
        self._once_read = None

    def canFetchMore(self, _parent: Index = _ROOT) -> bool:
        return not (self.complete or self._afresh or self._engine.is_reading(self))

    def fetchMore(self, _parent: Index = _ROOT) -> None:
        if self.canFetchMore():
            more = partial(self._fetch, _PAGE + 1, len(self.rows))
            self._engine.read(self, more, self._extend, self._fail)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        return self._spoken(self.rows[index.row()]) if role == Qt.ItemDataRole.DisplayRole else None

    def _replace(self, wanted: int, found: Sequence[T]) -> None:
        rows, afresh, self._afresh = list(found[:wanted]), self._afresh, False
        self.complete = len(found) <= wanted
        if changed := rows != self.rows:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        self.reloaded.emit(changed, afresh)
        self._call_waiting()

    def _extend(self, found: Sequence[T]) -> None:
        self.complete = len(found) <= _PAGE
        if more := found[:_PAGE]:
            self.beginInsertRows(_ROOT, len(self.rows), len(self.rows) + len(more) - 1)
            self.rows += more
            self.endInsertRows()
        self._call_waiting()

    def _call_waiting(self) -> None:
        call, self._once_read = self._once_read, None
        if call:
            call()

    def _fail(self, error: Exception) -> None:
        self.complete, self._once_read = True, None  # The view would otherwise ask again at once.
        self._engine.fail_unless_unreachable(error)
