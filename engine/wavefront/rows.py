"""A wavefront result as rows for export: one for each test and mode."""

from engine.measurements import Series, WavefrontTest
from engine.wavefront.analysis import WavefrontResult, sound_tests

COLUMNS = ("test", "pupil_mm", "mode", "value", "expected", "z_score")


def rows(series: Series[WavefrontTest], _result: WavefrontResult) -> list[dict[str, object]]:
    return [
        {"test": test.label or test.when.date, "pupil_mm": test.pupil_mm, "mode": j, "value": value}
        for test in sound_tests(series)
        for j, value in test.coefficients
    ]
