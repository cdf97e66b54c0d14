"""One eye's field result, seen as its MD trend, its tests' maps or its points' rates."""

from enum import StrEnum

from engine.kinds.fields.local.wording import why_none
from engine.kinds.fields.maps import latest_with_points
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.view import FieldView
from engine.kinds.view import AnyView, EyePair
from engine.measurements import Entry, Eye
from gui.kinds.fields.panes import Glance, ProgressionPane, TestPane, local_of
from gui.kinds.shared.eye_card import EyeCard
from gui.kinds.shared.eye_figure import EyeFigure
from gui.widgets.theme import Theme


class View(StrEnum):
    TREND = "MD trend"
    FIELDS = "Fields"
    POINTS = "Point rates"


class FieldCard(EyeCard):
    def __init__(self, figure: EyeFigure, theme: Theme) -> None:
        super().__init__(figure, theme)
        self.view = View.TREND
        self.latest: Entry[FieldTest] | None = None
        self.glance, self.tests = Glance(theme), TestPane(theme)
        self.progression = ProgressionPane(theme)
        self.plot_row.addWidget(self.glance)
        for pane in (self.tests, self.progression):
            self.body.addWidget(pane, 1)

    def show_eye(self, pair: EyePair[AnyView], eye: Eye) -> None:
        # Hiding comes before showing, or the window would grow to hold two views at once.
        for pane, own in ((self.tests, View.FIELDS), (self.progression, View.POINTS)):
            if self.view is not own:
                pane.hide()
        view = pair.of_type(FieldView).eyes[eye]
        self.latest = latest_with_points(view.series) if view else None
        local = local_of(view) if view else None
        self.shows_plots = self.view is View.TREND
        super().show_eye(pair, eye)
        self.tests.show_view(view)
        if view and self.latest:
            self.glance.show_view(view, self.latest.test)
        if view and local and self.view is View.POINTS:
            self.progression.show_local(view, local)
        if view and self.view is View.FIELDS:
            self.sentence.hide()
            self.say("" if self.latest else "No test of this eye has points")
        elif view and self.view is View.POINTS and not local:
            pending = view.outcome is None or bool(view.result and view.result.local_pending)
            self.say(why_none(view.series, pending=pending))
        self.glance.setVisible(self.latest is not None)
        self.tests.setVisible(self.view is View.FIELDS and self.latest is not None)
        self.progression.setVisible(self.view is View.POINTS and local is not None)
