"""The window's side of contrast tests."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.contrast.view import ContrastView
from engine.kinds.view import AnyView, EyePair
from gui.kinds.interface import KindUi, SectionLoader

if TYPE_CHECKING:
    from gui.kinds.shared.entry_form import EntryForm
    from gui.kinds.shared.results_tab import ResultsTab
    from gui.kinds.shared.section import Section
    from gui.paper.page import Body
    from gui.work.workspace import Workspace


class ContrastUi(KindUi):
    kind = CONTRAST

    def tab_type(self) -> type["ResultsTab"]:
        from gui.kinds.contrast.tab import ContrastTab

        return ContrastTab

    def report_pages(self, pair: EyePair[AnyView]) -> Sequence["Body"]:
        from gui.kinds.contrast.report_pages import report_pages

        return report_pages(pair.of_type(ContrastView))

    def forms(self) -> Sequence[type["EntryForm"]]:
        from gui.kinds.contrast.forms import ContrastForm, Csv1000Form, ScoreForm, ValuesForm

        return (Csv1000Form, ScoreForm, ValuesForm, ContrastForm)

    def sections(self) -> Mapping[str, SectionLoader]:
        return {"Studies": _study_page}

    def commands(self) -> Mapping[str, Callable[..., None]]:
        from gui.kinds.contrast.commands import published, study

        return {"prior published": published, "study": study}


def _study_page() -> Callable[["Workspace"], "Section"]:
    from gui.kinds.contrast.studies.page import StudyPage

    return StudyPage
