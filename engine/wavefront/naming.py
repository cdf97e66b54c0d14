"""The small phrases that wavefront findings are built from."""

from engine.measurements import WavefrontTest
from engine.summary import moment, plain


def name_of(test: WavefrontTest) -> str:
    time = moment(test.when) if test.basis != "test" or not test.label else ""
    return ", ".join(filter(None, [time, test.label and f"test {test.label}"])) or "undated test"


def microns(value: float | None) -> str:
    return "–" if value is None else f"{plain(value, 3 if abs(value) < 1 else 2)} µm"
