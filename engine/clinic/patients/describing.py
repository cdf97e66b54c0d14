"""Tests and their provenance in words, for lists, read-outs and the report."""

from engine.clinic.views import Sheet
from engine.contrast.selection import name_of
from engine.contrast.wording import title_of
from engine.measurements import ContrastTest, Entry, Event, FieldTest, Kind, Test, WavefrontTest
from engine.records.tests import Change
from engine.summary import count, moment, plain, raised, signed, stamp
from engine.wavefront import visits
from engine.wavefront.modes import Wavefront


def time_of(test: Test) -> str:
    if isinstance(test, WavefrontTest):
        text = visits.name_of(test)
    else:
        text = name_of(test) if isinstance(test, ContrastTest) else moment(test.when)
    return raised(text)


def task_of(test: Test) -> str:
    if isinstance(test, FieldTest):
        return f"Field {test.protocol} {test.strategy or ''}".strip()
    if isinstance(test, WavefrontTest):
        return "Wavefront, higher-order RMS"
    return f"Contrast: {title_of(test.protocol, test.condition)}"


def value_of(test: Test) -> str:
    if isinstance(test, FieldTest):
        return f"MD {signed(test.md, 2)} dB"
    if isinstance(test, WavefrontTest):
        rms = None if test.default_exclusion else Wavefront.of(test).rms()
        return f"{'none' if rms is None else f'{rms:.2f} µm'} at {test.pupil_mm:g} mm"
    return count(len(test.responses), "value" if test.values else "response")


def details_of(test: Test) -> str:
    if isinstance(test, WavefrontTest):
        refraction = "" if test.refraction is None else f" · {signed(test.refraction, 2)} D"
        return count(len(test.coefficients), "coefficient") + refraction
    if isinstance(test, ContrastTest) and test.values:
        return " · ".join(f"{v.frequency_cpd:g} cpd {plain(v.log_cs)}" for v in test.values)
    if isinstance(test, ContrastTest):
        return f"{sum(trial.correct for trial in test.trials):,} correct"
    parts = [] if test.psd is None else [f"PSD {plain(test.psd)} dB"]
    if test.iop is not None:
        parts.append(f"IOP {test.iop:g} mmHg")
    rates = {"FP": test.false_positives, "FN": test.false_negatives, "FL": test.fixation_losses}
    parts += [f"{name} {rate:.0%}" for name, rate in rates.items() if rate is not None]
    return " · ".join(parts)


def status_of(entry: Entry[Test]) -> str:
    status = "Used" if entry.used else f"Excluded: {entry.exclusion}"
    return status + (" (corrected)" if entry.corrected else "")


def event_in_words(event: Event) -> str:
    when = moment(event.when)
    text = f"{raised(when)}: {event.kind}{', new baseline' * event.new_baseline}"
    return f"{text}. {event.note}" if event.note else text


def change_in_words(change: Change) -> str:
    if version := change.version:
        test = version.test
        values = filter(None, [time_of(test), test.eye, value_of(test), details_of(test)])
        what = f"{version.origin}\n{' · '.join(values)}"
    else:
        what = f"Excluded: {change.exclusion}" if change.exclusion else "Put back in use"
    return f"{stamp(change.at)} – {what}"


def provenance_of(sheet: Sheet) -> list[str]:
    """The priors behind a sheet's results, each with its population."""
    lines = []
    for outcome in (view.outcome for view in sheet.present if view.outcome):
        prior = outcome.prior
        noun = "Reference" if sheet.kind is Kind.WAVEFRONT else "Prior"
        lines.append(
            f"{noun}: {prior.name}. {prior.population}"
            if prior
            else "No population prior: each frequency is estimated on its own"
        )
    return list(dict.fromkeys(lines))
