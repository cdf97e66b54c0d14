"""A wavefront result in a clinician's words."""

from engine.measurements import Series, WavefrontTest
from engine.summary import Concern, Headline, Summary
from engine.wavefront.analysis import WavefrontResult
from engine.wavefront.naming import microns


def headline(series: Series[WavefrontTest], result: WavefrontResult) -> Headline:
    summary = summarise(series, result, None)
    return Headline(series.key.eye, summary.verdict, summary.concern)


def summarise(_series: Series[WavefrontTest], result: WavefrontResult, _: None) -> Summary:
    if not result.tests:
        return Summary("No tests in use", "Every test is excluded or failed.", Concern.UNKNOWN)
    sentence = f"The higher-order RMS is {microns(result.tests[-1].rms())}."
    return Summary("No reference", sentence, Concern.UNKNOWN)
