"""One contrast test, as its readers return it and its analysis takes it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from engine.measurements import LabelledMeasurement, ResearchRow
from engine.summary import count, moment, plain, raised

LETTERS = "letters"
LETTER_ALTERNATIVES = 10
QCSF_VALUES = "qcsf values"

_STANDARD_PROTOCOL = re.compile(r"letters|\d{1,2}-choice|csv-1000|qcsf values|device values")


class Trial(NamedTuple):
    frequency_cpd: float
    contrast: float  # a fraction
    correct: bool


class Value(NamedTuple):
    """A chart's score or a device's estimate."""

    frequency_cpd: float
    log_cs: float
    sd: float = 0.0  # zero where none was given


@dataclass(frozen=True)
class ContrastTest(LabelledMeasurement):
    """Holds trials or, with no alternatives, values."""

    kind: ClassVar[str] = "contrast"
    signature_fields: ClassVar[tuple[str, ...]] = ("trials",)

    trials: tuple[Trial, ...]  # sorted, so that the order of a file's rows changes nothing
    protocol: str = LETTERS
    alternatives: int = LETTER_ALTERNATIVES
    condition: str = ""
    label: str = ""  # the file's `test` column
    values: tuple[Value, ...] = ()
    arm: str | None = None  # of a study

    @property
    def responses(self) -> tuple[Trial, ...] | tuple[Value, ...]:
        return self.trials or self.values

    @property
    def order(self) -> tuple[object, ...]:
        return (*self.occasion, self.trials, self.values)

    @property
    def name(self) -> str:
        if self.basis == "test":
            return f"test {self.label}"
        return moment(self.when) + (f", test {self.label}" if self.label else "")

    @property
    def time_in_words(self) -> str:
        return raised(self.name)

    @property
    def task_in_words(self) -> str:
        return f"Contrast: {title_of(self.protocol, self.condition)}"

    @property
    def value_in_words(self) -> str:
        return count(len(self.responses), "value" if self.values else "response")

    @property
    def details_in_words(self) -> str:
        if self.values:
            return " · ".join(f"{v.frequency_cpd:g} cpd {plain(v.log_cs)}" for v in self.values)
        return f"{sum(trial.correct for trial in self.trials):,} correct"

    def research_rows(self, coded: Callable[[str, str | None], str]) -> Iterator[ResearchRow]:
        standard = _STANDARD_PROTOCOL.fullmatch(self.protocol)
        row: dict[str, object] = {
            "protocol": self.protocol if standard else coded("protocol", self.protocol),
            "condition": coded("condition", self.condition),
            "arm": coded("arm", self.arm),
        }
        for frequency, contrast, correct in self.trials:
            trial = {"frequency": frequency, "contrast": contrast, "correct": int(correct)}
            yield ResearchRow("contrast_trials", row | {"alternatives": self.alternatives} | trial)
        for frequency, log_cs, sd in self.values:
            value = {"frequency": frequency, "log_cs": log_cs, "sd": sd or None}
            yield ResearchRow("contrast_values", row | value)

    def clash_with(self, other: Self) -> str | None:
        if self.alternatives == other.alternatives:
            return None
        return (
            f"this test has {self.alternatives} alternatives, but the eye's other "
            f"“{self.protocol}” tests have {other.alternatives}; give it a protocol of its own"
        )


def title_of(protocol: str, condition: str) -> str:
    title = raised(protocol)
    title = title.replace("Csv-", "CSV-").replace("Qcsf", "qCSF")
    return f"{title}, {condition}" if condition else title
