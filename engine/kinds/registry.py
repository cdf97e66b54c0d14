"""What differs between the kinds of test, behind one interface."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from engine.contrast import analysis as contrast
from engine.contrast import rows as contrast_rows
from engine.contrast import wording as contrast_wording
from engine.contrast.selection import Selection, View, select
from engine.fields import analysis as fields
from engine.fields import wording as field_wording
from engine.fields.outlook import Horizon, outlook
from engine.inference.priors import Prior
from engine.measurements import Kind, Series, Test
from engine.summary import Headline, Summary
from engine.tasks import Task, at_once
from engine.wavefront import analysis as wavefront
from engine.wavefront import rows as wavefront_rows
from engine.wavefront import selection as wavefront_selection
from engine.wavefront import wording as wavefront_wording
from engine.wavefront.change import on_common_ground
from engine.wavefront.selection import Look
from engine.wavefront.visits import sound_tests

_MD_SPAN_DB, _RMS_SPAN_MICRONS = 12, 0.4


@dataclass(frozen=True)
class Viewpoint:
    """The user's choices of what to look at. They change no stored result."""

    horizon: Horizon = field(default_factory=Horizon)
    selection: Selection = field(default_factory=Selection)
    look: Look = field(default_factory=Look)

    def showing(self, view: View) -> "Viewpoint":
        return replace(self, selection=replace(self.selection, view=view))


@dataclass(frozen=True)
class Analyst:
    model_version: int  # raised whenever the same tests and prior would give another result
    result_type: type
    analyse: Callable[[Series[Any], Prior | None, Path], Task[Any]]
    headline: Callable[[Series[Any], Any], Headline]
    elaborate: Callable[[Series[Any], Any, Any, Viewpoint], Any]  # takes the prior too
    summarise: Callable[[Series[Any], Any, Any], Summary]
    rows: Callable[[Series[Any], Any], list[dict[str, object]]]
    columns: tuple[str, ...]
    series_columns: tuple[str, ...]  # the export's names for protocol and condition
    # Each test's place on the worklist's small trend: a fall of 1 fills its height, and is bad.
    course: Callable[[Series[Any], Any], Iterable[tuple[Test, float]]]
    # Slower work that completes a result, which is shown meanwhile.
    refinement: Callable[[Series[Any], Any], Task[Any] | None] = lambda *_: None


def _at_once(
    analyse: Callable[[Series[Any], Prior], Any],
) -> Callable[[Series[Any], Prior | None, Path], Task[Any]]:
    """For a quick analysis of a kind that always has a prior."""

    def task(series: Series[Any], prior: Prior | None, _scratch: Path) -> Task[Any]:
        assert prior is not None
        return at_once(lambda: analyse(series, prior))

    return task


def _contrast_course(
    series: Series[Any], result: contrast.ContrastResult
) -> list[tuple[Test, float]]:
    areas = [result.curve(index).aulcsf for index in range(len(result.tests))]
    return [(test, area.point) for test, area in zip(series.used, areas, strict=True) if area]


def _wavefront_course(
    series: Series[Any], result: wavefront.WavefrontResult
) -> list[tuple[Test, float]]:
    alike = on_common_ground([test.wavefront for test in result.tests]) if result.tests else []
    pairs = zip(sound_tests(series), alike, strict=True)
    return [(test, -rms / _RMS_SPAN_MICRONS) for test, one in pairs if (rms := one.rms())]


ANALYSTS = {
    Kind.FIELDS: Analyst(
        fields.MODEL_VERSION,
        fields.FieldResult,
        _at_once(fields.analyse),
        field_wording.headline,
        lambda series, result, prior, seen: outlook(series, result, prior, seen.horizon),
        field_wording.summarise,
        field_wording.rows,
        field_wording.COLUMNS,
        field_wording.SERIES_COLUMNS,
        lambda series, _: ((test, test.md / _MD_SPAN_DB) for test in series.used),
        fields.refinement,
    ),
    Kind.CONTRAST: Analyst(
        contrast.MODEL_VERSION,
        contrast.ContrastResult,
        contrast.analyse,
        contrast_wording.headline,
        lambda series, result, _, seen: select(series, result, seen.selection),
        contrast_wording.summarise,
        contrast_rows.rows,
        contrast_rows.COLUMNS,
        contrast_rows.SERIES_COLUMNS,
        _contrast_course,
    ),
    Kind.WAVEFRONT: Analyst(
        wavefront.MODEL_VERSION,
        wavefront.WavefrontResult,
        _at_once(wavefront.analyse),
        wavefront_wording.headline,
        lambda series, result, prior, seen: wavefront_selection.select(
            series, result, prior, seen.look
        ),
        wavefront_wording.summarise,
        wavefront_rows.rows,
        wavefront_rows.COLUMNS,
        (),
        _wavefront_course,
    ),
}
