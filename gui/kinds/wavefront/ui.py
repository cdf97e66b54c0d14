"""The window's side of wavefront tests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.kinds.view import AnyView, EyePair
from engine.kinds.wavefront.kind import WAVEFRONT
from engine.kinds.wavefront.view import WavefrontView
from gui.kinds.interface import KindUi

if TYPE_CHECKING:
    from gui.kinds.shared.entry_form import EntryForm
    from gui.kinds.shared.results_tab import ResultsTab
    from gui.paper.page import Body


class WavefrontUi(KindUi):
    kind = WAVEFRONT

    def tab_type(self) -> type["ResultsTab"]:
        from gui.kinds.wavefront.tab import WavefrontTab

        return WavefrontTab

    def report_pages(self, pair: EyePair[AnyView]) -> Sequence["Body"]:
        from gui.kinds.wavefront.report_pages import report_pages

        return report_pages(pair.of_type(WavefrontView))

    def forms(self) -> Sequence[type["EntryForm"]]:
        from gui.kinds.wavefront.forms import WavefrontForm

        return (WavefrontForm,)
