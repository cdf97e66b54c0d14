"""MD over time: the tests, events, trend and forecast fan, with IOP below on the same axis."""

from engine.clinic.patients.describing import event_in_words, status_of
from engine.inference.arrays import Array
from engine.kinds.fields.baselines import with_mds
from engine.kinds.fields.figures import (
    continued_rate_name,
    fan_in_words,
    method_changes,
    next_visit_figure,
)
from engine.kinds.fields.outlook import Future, step_years
from engine.kinds.fields.sentences import step_in_words
from engine.kinds.fields.view import FieldView
from engine.kinds.iop import IopHistory
from engine.kinds.view import AnyView, EyePair, narrowed
from engine.summary import raised, roughly, signed
from gui.figures.base import Axis, KeyEntry, Readout, round_ticks
from gui.kinds.shared.eye_figure import EyeFigure
from gui.kinds.shared.iop_plot import draw_pressures, pressure_range
from gui.kinds.shared.time_axis import time_axis
from gui.widgets.theme import Colours, tint

# One scale for every patient, so that the same loss always looks the same size.
_MD_RANGE_DB = (-33.0, 4.0)
_SHORTEST_AXIS_YEARS = 5
_IOP_SHARE = 0.2  # of the figure's height
_IOP_HEIGHT_LINES = (3.6, 9)  # its least and most, in units of the text's size
_STEP_LABEL_SHARE = 0.22  # of the time axis


class FieldFigure(EyeFigure):
    def __init__(self, text_size: int = 11) -> None:
        super().__init__(text_size)
        self.iop_plot = self.add_plot(2)
        self._iop_axis_height = 0
        self.geometryChanged.connect(self._fit_iop_plot)

    def draw(self, view: AnyView, pair: EyePair[AnyView], colours: Colours) -> None:
        self._draw(narrowed(view, FieldView), pair.of_type(FieldView), colours)

    def _draw(self, view: FieldView, pair: EyePair[FieldView], colours: Colours) -> None:
        mds = [md for eye in pair.present for _, md in with_mds(eye.series)]
        across = _time_axis(view, pair)
        low = min(_MD_RANGE_DB[0], min(mds, default=0) - 1.5)
        high = max(_MD_RANGE_DB[1], max(mds, default=0) + 1.5)
        timed = (eye.pressures.timed_by(eye.series.start.basis) for eye in pair.present)
        pressures = [own for own in timed if own.readings or own.targets]
        md_axis = ((low, high), round_ticks(low, high, 5), "MD (dB)")
        self.plot.set_axes(colours, (across[0], [], "") if pressures else across, md_axis)
        self.readouts = []
        key = self._draw_tests(view, colours)
        self._draw_events(view, low, high, colours)
        outlook = view.outlook if view.result else None
        if outlook and outlook.course is not None:
            key += self._draw_course(view, outlook.course, colours)
        if outlook and outlook.future:
            key += self._draw_future(view, outlook.future, colours)
        self._draw_iop(view, pressures, across, colours)
        self.key.set_entries(key, colours, self.text_size)

    def _draw_tests(self, view: FieldView, colours: Colours) -> list[KeyEntry]:
        key, measured = [], with_mds(view.series)
        for used, entry_in_key in (
            (True, KeyEntry("dot", colours.text, "Test")),
            (False, KeyEntry("ring", colours.text, "Excluded")),
        ):
            if dots := [(e.test.when.position, md) for e, md in measured if e.used == used]:
                x, y = zip(*dots, strict=True)
                self.plot.points(x, y, colours.text, hollow=not used, size=6)
                key.append(entry_in_key)
        for entry, md in measured:
            test = entry.test
            lines = [
                f"{test.time_in_words}: {test.value_in_words}",
                "" if md == test.md else f"On the common points: {signed(md, 2)} dB",
                test.details_in_words,
                test.strategy,
            ]
            text = "\n".join(filter(None, lines if entry.used else [*lines, status_of(entry)]))
            self.readouts.append(Readout(self.plot, test.when.position, md, text, entry.key))
        return key

    def _draw_events(self, view: FieldView, low: float, high: float, colours: Colours) -> None:
        """Events and changes of method, labelled on whichever side the tests leave free."""
        rates = {
            event: "".join(f"\n{remark.label}: {remark.text}" for remark in one.remarks)
            for one in view.comparisons
            for event in one.events
        }
        marks = [
            (e.when.position, str(e.kind), event_in_words(e) + rates.get(e, ""), not e.new_baseline)
            for e in view.series.events
        ]
        marks += [
            (view.series.start.position + change.years, f"To {change.name}", change.words, True)
            for change in method_changes(view.series)
        ]
        at_foot = all(md > -20 for _, md in with_mds(view.series)[-1:])
        for index, (at, name, text, dashed) in enumerate(sorted(marks)):
            self.plot.line([at, at], [low, high], colours.muted, 1, dashed=dashed).setZValue(-5)
            tier = 0.15 + index % 3  # in label heights, so that neighbours do not collide
            self.plot.note(
                at, low if at_foot else high, name, (-0.04, 1 + tier if at_foot else -tier)
            )
            self.readouts += [Readout(self.plot, at, y, text) for y in (low + 1, low + 4, high - 1)]

    def _draw_iop(
        self, view: FieldView, both: list[IopHistory], across: Axis, colours: Colours
    ) -> None:
        """`both` is empty where neither eye has a pressure or a target, and nothing is drawn."""
        self.iop_plot.setVisible(bool(both))
        self._iop_axis_height = (34 if across[2] else 20) if both else 0
        self._fit_iop_plot()
        if not both:
            return
        low, high = pressure_range(both)
        ticks = [(mmhg, f"{mmhg}") for mmhg in (10, 25 if high < 42 else 10 * int(high / 12))]
        self.iop_plot.set_axes(colours, across, ((low, high), ticks, "IOP"))
        for event in view.series.events:
            at, dashed = event.when.position, not event.new_baseline
            self.iop_plot.line([at, at], [low, high], colours.muted, 1, dashed).setZValue(-5)
        own = view.pressures.timed_by(view.series.start.basis)
        self.readouts += draw_pressures(self.iop_plot, own, colours, 0.4 * self.text_size)

    def _fit_iop_plot(self) -> None:
        """The pressures take a share of the figure's height, within limits."""
        least, most = (lines * self.text_size for lines in _IOP_HEIGHT_LINES)
        height = min(max(_IOP_SHARE * self.size().height(), least), most) + self._iop_axis_height
        height = round(height) if self._iop_axis_height else 0
        self.layout.setRowFixedHeight(2, height)
        self.iop_plot.setMaximumHeight(height)

    def _draw_course(self, view: FieldView, line: Array, colours: Colours) -> list[KeyEntry]:
        """The true MD, with each step labelled on the side that the line leaves free."""
        series, start = view.series, view.series.start.position
        self.plot.line(start + line[0], line[1], colours.accent, 2)
        for step in view.sure_result.steps:
            at = step_years(series, step)
            ends = line[1, line[0] == at]
            name = f"{signed(step.size_db, 0)} dB, {roughly(series.when_at(step.after_years))}"
            (left, right), is_drop = self.plot.viewRange()[0], step.size_db < 0
            if start + at - left > _STEP_LABEL_SHARE * (right - left):
                md, anchor = (ends.min(), (1.04, 0.1)) if is_drop else (ends.max(), (1.04, 1.2))
            else:
                md, anchor = (ends.max(), (-0.04, 0.9)) if is_drop else (ends.min(), (-0.04, -0.2))
            self.plot.note(start + at, md, name, anchor)
            words = f"MD {step_in_words(series, step)}"
            self.readouts.append(Readout(self.plot, start + at, ends.mean(), words))
        return [KeyEntry("line", colours.accent, "Trend")]

    def _draw_future(self, view: FieldView, future: Future, colours: Colours) -> list[KeyEntry]:
        start = view.series.start.position
        x, (low95, low50, middle, high50, high95) = start + future.fan_years, future.fan_md.T
        self.plot.band(x, low95, high95, tint(colours.accent, 0.15))
        self.plot.band(x, low50, high50, tint(colours.accent, 0.25))
        if future.outcomes:
            lasts, passes = future.outcomes
            self._draw_ahead(view, lasts, "If the drop lasts", colours.accent, below=True)
            self._draw_ahead(view, passes, "If it was a bad day", colours.accent, below=False)
        else:
            self.plot.line(x, middle, colours.accent, 1.3, dashed=True)
        line, trend = future.at_this_rate, view.sure_result.trend
        if line is not None and trend and not view.sure_result.drop:
            name = raised(continued_rate_name(trend))
            self._draw_ahead(view, line, name, colours.muted, below=line[1, -1] < middle[-1])
        visit, ahead = future.visit.position, future.at_visit
        self.plot.line([visit, visit], [ahead.low95, ahead.high95], colours.accent, 1.2)
        self.plot.points([visit], [ahead.md], colours.accent, symbol="d", size=9)
        figure = next_visit_figure(view.series, future)
        text = "\n".join([f"{figure.label}: {figure.value}", *figure.details])
        self.readouts.append(Readout(self.plot, visit, ahead.md, text))
        self.readouts += [
            Readout(self.plot, at, quantiles[2], fan_in_words(view.series, years, quantiles))
            for at, years, quantiles in zip(x, future.fan_years, future.fan_md, strict=True)
            if at > visit + 0.2
        ]
        return [
            KeyEntry("band", tint(colours.accent, 0.36), "Forecast 50%"),
            KeyEntry("band", tint(colours.accent, 0.15), "95%"),
        ]

    def _draw_ahead(
        self, view: FieldView, line: Array, name: str, colour: str, *, below: bool
    ) -> None:
        """A dashed line into the future, named at its end."""
        x, md = view.series.start.position + line[0], line[1]
        self.plot.line(x, md, colour, 1.3, dashed=True)
        anchor = (1.0, -0.1 if below and md[-1] > _MD_RANGE_DB[0] + 4 else 1.2)
        left, right = self.plot.viewRange()[0]
        if right - x[-1] > 0.3 * (right - left):
            anchor = (-0.05, 0.5)
        self.plot.note(x[-1], md[-1], name, anchor, filled=False)


def _time_axis(view: FieldView, pair: EyePair[FieldView]) -> Axis:
    """The same for both eyes, as far as they count time the same way."""
    basis = view.series.start.basis
    alike = [eye for eye in pair.present if eye.series.start.basis == basis]
    marks = [
        item.position for eye in alike for item in (eye.series.start, eye.horizon.of(eye.series))
    ]
    histories = [eye.pressures.timed_by(basis) for eye in alike]
    marks += [one.when.position for own in histories for one in (*own.readings, *own.targets[-1:])]
    first = min(marks)
    events = [event.when.position for eye in alike for event in eye.series.events]
    end = max(*marks, *events, first + _SHORTEST_AXIS_YEARS)
    return time_axis(basis, first - 0.03 * (end - first), end + 0.01 * (end - first))
