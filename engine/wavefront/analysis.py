"""From one eye's wavefronts to a result."""

from dataclasses import dataclass

from engine.measurements import Series, WavefrontTest
from engine.wavefront.modes import Wavefront

MODEL_VERSION = 0


@dataclass(frozen=True)
class WavefrontResult:
    tests: tuple[Wavefront, ...]


def sound_tests(series: Series[WavefrontTest]) -> list[WavefrontTest]:
    return [test for test in series.used if not test.default_exclusion]


def analyse(series: Series[WavefrontTest]) -> WavefrontResult:
    return WavefrontResult(tuple(map(Wavefront.of, sound_tests(series))))
