"""One eye's field result, seen as its MD trend, its tests' maps or its points' rates."""

from enum import StrEnum

from engine.clinic.views import Sheet
from engine.fields.local.wording import why_none
from engine.fields.maps import latest_with_points
from engine.measurements import Entry, Eye, FieldTest, Kind
from gui.fields.panes import Glance, ProgressionPane, TestPane, local_of
from gui.patient.eye_card import EyeCard
from gui.theme import Theme


class View(StrEnum):
    TREND = "MD trend"
    FIELDS = "Fields"
    POINTS = "Point rates"


class FieldCard(EyeCard):
    def __init__(self, kind: Kind, theme: Theme) -> None:
        super().__init__(kind, theme)
        self.view = View.TREND
        self.latest: Entry[FieldTest] | None = None
        self.glance, self.tests = Glance(theme), TestPane(theme)
        self.progression = ProgressionPane(theme)
        self.plot_row.addWidget(self.glance)
        for pane in (self.tests, self.progression):
            self.body.addWidget(pane, 1)

    def show_eye(self, sheet: Sheet, eye: Eye) -> None:
        # Hiding comes before showing, or the window would grow to hold two views at once.
        for pane, own in ((self.tests, View.FIELDS), (self.progression, View.POINTS)):
            if self.view is not own:
                pane.hide()
        view = sheet.eyes[eye]
        self.latest = latest_with_points(view.series) if view else None
        local = local_of(view) if view else None
        self.shows_plots = self.view is View.TREND
        super().show_eye(sheet, eye)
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
