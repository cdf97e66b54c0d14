"""MD over time: the tests, the trend and the forecast fan."""

import datetime as dt

from engine.clinic.describing import details_of, status_of, time_of, value_of
from engine.clinic.views import EyeView, Sheet
from engine.fields.analysis import usual_next_visit
from engine.fields.course import course
from engine.fields.wording import next_visit_figure
from engine.measurements import DAYS_PER_YEAR, When
from gui.figures.base import Figure, KeyEntry, Readout, Ticks, round_ticks
from gui.theme import Colours, tint

# One scale for every patient, so that a steep line always means fast loss.
_MD_RANGE_DB = (-32.0, 4.0)
_SHORTEST_AXIS_YEARS = 5
_FAN_YEARS = 2


class FieldFigure(Figure):
    def draw(self, view: EyeView, sheet: Sheet, colours: Colours) -> None:
        tests = [entry.test for eye in sheet.present for entry in eye.series.entries]
        basis = view.series.start.basis
        times = [test.when.position for test in tests if test.when.basis == basis]
        end = max(max(times) + _FAN_YEARS, min(times) + _SHORTEST_AXIS_YEARS)
        x_range = (min(times) - 0.03 * (end - min(times)), end)
        y_range = (
            min(_MD_RANGE_DB[0], *(test.md - 1.5 for test in tests)),
            max(_MD_RANGE_DB[1], *(test.md + 1.5 for test in tests)),
        )
        title = {"years": "Years from baseline", "age": "Age"}.get(str(basis), "")
        ticks = _year_ticks(*x_range) if basis == "date" else round_ticks(*x_range, 9)
        y_axis = (y_range, round_ticks(*y_range, 9), "MD (dB)")
        self.plot.set_axes(colours, (x_range, ticks, title), y_axis)
        self.readouts = []
        key = self._draw_tests(view, colours)
        if view.result:
            key += self._draw_course(view, colours)
        self.key.set_entries(key, colours, self.text_size)

    def _draw_tests(self, view: EyeView, colours: Colours) -> list[KeyEntry]:
        key = []
        for used, entry_in_key in (
            (True, KeyEntry("dot", colours.text, "Test")),
            (False, KeyEntry("ring", colours.text, "Excluded")),
        ):
            if tests := [entry.test for entry in view.series.entries if entry.used == used]:
                x, y = [test.when.position for test in tests], [test.md for test in tests]
                self.plot.points(x, y, colours.text, hollow=not used)
                key.append(entry_in_key)
        for entry in view.series.entries:
            test = entry.test
            lines = [f"{time_of(test)}: {value_of(test)}", details_of(test)]
            text = "\n".join(filter(None, lines if entry.used else [*lines, status_of(entry)]))
            self.readouts.append(Readout(self.plot, test.when.position, test.md, text, entry.key))
        return key

    def _draw_course(self, view: EyeView, colours: Colours) -> list[KeyEntry]:
        series, start = view.series, view.series.start.position
        until = series.years_at(series.entries[-1].test.when) + _FAN_YEARS
        if (lines := course(series, view.result, until)) is None:
            return []
        key = []
        if len(lines.trend_years):
            self.plot.line(start + lines.trend_years, lines.trend_md, colours.accent, 2)
            key.append(KeyEntry("line", colours.accent, "Trend"))
        x, (low95, low50, middle, high50, high95) = start + lines.fan_years, lines.fan_md.T
        self.plot.band(x, low95, high95, tint(colours.accent, 0.15))
        self.plot.band(x, low50, high50, tint(colours.accent, 0.25))
        self.plot.line(x, middle, colours.accent, 1.3, dashed=True)
        visit, ahead = usual_next_visit(series).position, view.result.trend.next_visit
        self.plot.line([visit, visit], [ahead.low95, ahead.high95], colours.accent, 1.2)
        self.plot.points([visit], [ahead.md], colours.accent, symbol="d", size=10)
        figure = next_visit_figure(series, view.result.trend)
        text = "\n".join([f"{figure.label}: {figure.value}", *figure.details])
        self.readouts.append(Readout(self.plot, visit, ahead.md, text))
        return [
            *key,
            KeyEntry("band", tint(colours.accent, 0.36), "Forecast 50%"),
            KeyEntry("band", tint(colours.accent, 0.15), "95%"),
        ]


def _year_ticks(low: float, high: float) -> Ticks:
    first, last = (dt.date.fromordinal(round(end * DAYS_PER_YEAR)).year for end in (low, high))
    years = [int(year) for year, _ in round_ticks(first, last, 8) if year == int(year)]
    ticks = [(When(date=dt.date(year, 1, 1)).position, str(year)) for year in years]
    margin = 0.02 * (high - low)
    return [tick for tick in ticks if low <= tick[0] <= high - margin]
