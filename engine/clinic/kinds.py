"""What differs between the kinds of test, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.contrast import analysis as contrast
from engine.contrast import wording as contrast_wording
from engine.fields import analysis as fields
from engine.fields import wording as field_wording
from engine.fields.outlook import outlook
from engine.inference.priors import Prior
from engine.measurements import FieldTest, Kind, Series
from engine.summary import Headline, Summary
from engine.tasks import Task, at_once


@dataclass(frozen=True)
class Analyst:
    model_version: int  # raised whenever the same tests and prior would give another result
    result_type: type
    analyse: Callable[[Series[Any], Prior | None, Path], Task[Any]]
    headline: Callable[[Series[Any], Any], Headline]
    look_ahead: Callable[..., Any]  # from series, result, prior and horizon: what is not stored
    summarise: Callable[[Series[Any], Any, Any], Summary]
    rows: Callable[[Series[Any], Any], list[dict[str, object]]]
    columns: tuple[str, ...]
    series_columns: tuple[str, ...]  # the export's names for protocol and condition


def _analyse_fields(
    series: Series[FieldTest], prior: Prior | None, _scratch: Path
) -> Task[fields.FieldResult]:
    assert prior is not None
    return at_once(lambda: fields.analyse(series, prior))


ANALYSTS = {
    Kind.FIELDS: Analyst(
        fields.MODEL_VERSION,
        fields.FieldResult,
        _analyse_fields,
        field_wording.headline,
        outlook,
        field_wording.summarise,
        field_wording.rows,
        field_wording.COLUMNS,
        field_wording.SERIES_COLUMNS,
    ),
    Kind.CONTRAST: Analyst(
        contrast.MODEL_VERSION,
        contrast.ContrastResult,
        contrast.analyse,
        contrast_wording.headline,
        lambda *_: None,
        lambda series, result, _: contrast_wording.summarise(series, result),
        contrast_wording.rows,
        contrast_wording.COLUMNS,
        contrast_wording.SERIES_COLUMNS,
    ),
}
