"""One eye's contrast tests with their result."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from engine.kinds.contrast import analysis, rows, wording
from engine.kinds.contrast.analysis import ContrastResult, Method
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.selection import Selected, Selection, select
from engine.kinds.view import EyeView, Row, Viewpoint
from engine.summary import Headline, Summary
from engine.tasks import Task


@dataclass(frozen=True, eq=False)
class ContrastView(EyeView[ContrastTest, ContrastResult]):
    selection: Selection = field(default_factory=Selection)
    method: Method = "hierarchical"

    def compute(self, scratch: Path) -> Task[ContrastResult]:
        return analysis.analyse(self.series, self.prior, scratch, self.method)

    @cached_property
    def selected(self) -> Selected | None:
        """The test on view and its change, unless there is no result or no test in use."""
        return select(self.series, self.result, self.selection) if self.result else None

    def result_headline(self) -> Headline:
        return wording.headline(self.series, self.sure_result)

    def result_summary(self) -> Summary:
        return wording.summarise(self.series, self.sure_result, self.selected)

    def result_rows(self, table: str) -> list[Row]:
        return rows.rows(self.series, self.sure_result)

    def series_cells(self) -> Row:
        return {"protocol": self.series.key.protocol, "condition": self.series.key.condition}

    def course(self) -> Iterable[tuple[ContrastTest, float]]:
        for index, test in enumerate(self.series.used):
            if area := self.sure_result.curve(index).aulcsf:
                yield test, area.point

    def seen_from(self, viewpoint: Viewpoint) -> Self:
        if isinstance(viewpoint, Selection) and viewpoint != self.selection:
            return replace(self, selection=viewpoint)
        return self
